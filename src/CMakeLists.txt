# lowering::compiled. An installed package has this folder too, so the host's own compiler and flags build it.
find_package(ZLIB QUIET)

# It is built only for those who link it.
add_library(lowering_compiled STATIC EXCLUDE_FROM_ALL targets.cpp importer.cpp)
add_library(lowering::compiled ALIAS lowering_compiled)
target_link_libraries(lowering_compiled PUBLIC lowering::lowering PRIVATE $<TARGET_NAME_IF_EXISTS:lowering_warnings>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  target_compile_definitions(lowering_compiled PUBLIC RAPIDJSON_SSE2) # most of an archive's JSON is long strings
endif()
if(ZLIB_FOUND)
  target_compile_definitions(lowering_compiled PUBLIC LOWERING_WITH_ZLIB)
  target_link_libraries(lowering_compiled PUBLIC ZLIB::ZLIB)
endif()

# Static if possible, so that a wheel does not depend on it. Without it, checksums take several times as long as the rest.
find_path(LOWERING_LIBDEFLATE_DIR libdeflate.h)
find_library(LOWERING_LIBDEFLATE NAMES libdeflate.a deflate NAMES_PER_DIR)
if(LOWERING_LIBDEFLATE_DIR AND LOWERING_LIBDEFLATE)
  target_compile_definitions(lowering_compiled PUBLIC LOWERING_WITH_LIBDEFLATE)
  target_include_directories(lowering_compiled SYSTEM PUBLIC ${LOWERING_LIBDEFLATE_DIR})
  target_link_libraries(lowering_compiled PUBLIC ${LOWERING_LIBDEFLATE})
elseif(TARGET lowering_warnings)
  message(WARNING "libdeflate was not found, so verifying checksums will be slow. On Debian: apt install libdeflate-dev")
endif()
