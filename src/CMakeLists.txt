# lowering::compiled. An installed package has this folder too, so the host's own compiler and flags build it.
find_package(ZLIB QUIET)

# Each is built only for those who link it.
function(lowering_add_part name)
  list(TRANSFORM ARGN APPEND .cpp OUTPUT_VARIABLE sources)
  add_library(lowering_${name} STATIC EXCLUDE_FROM_ALL ${sources})
  target_link_libraries(lowering_${name} PRIVATE $<TARGET_NAME_IF_EXISTS:lowering_warnings>)
endfunction()

lowering_add_part(targets targets) # apart, since it sees the header of every pass
target_link_libraries(lowering_targets PUBLIC lowering_units)

lowering_add_part(units devices spellings quantize conversion core legalize decompose optimize) # the slowest first
target_compile_definitions(lowering_units PUBLIC LOWERING_COMPILED)
target_link_libraries(lowering_units PUBLIC lowering::lowering)

lowering_add_part(kit testing) # apart, since the command does not need it
target_link_libraries(lowering_kit PUBLIC lowering_units)

add_library(lowering_compiled INTERFACE)
add_library(lowering::compiled ALIAS lowering_compiled)
target_link_libraries(lowering_compiled INTERFACE lowering_targets lowering_kit)

# The same, and each file of the host begins with <lowering/all.hpp>, precompiled.
add_library(lowering_precompiled INTERFACE)
add_library(lowering::precompiled ALIAS lowering_precompiled)
target_link_libraries(lowering_precompiled INTERFACE lowering_compiled)
target_precompile_headers(lowering_precompiled INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:<lowering/all.hpp$<ANGLE-R>>")

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|AMD64)$")
  target_compile_definitions(lowering_units PUBLIC RAPIDJSON_SSE2) # most of an archive's JSON is long strings
endif()
if(ZLIB_FOUND)
  target_compile_definitions(lowering_units PUBLIC LOWERING_WITH_ZLIB)
  target_link_libraries(lowering_units PUBLIC ZLIB::ZLIB)
endif()

# Static if possible, so that a wheel does not depend on it. Without it, checksums take several times as long as the rest.
find_path(LOWERING_LIBDEFLATE_DIR libdeflate.h)
find_library(LOWERING_LIBDEFLATE NAMES libdeflate.a deflate NAMES_PER_DIR)
if(LOWERING_LIBDEFLATE_DIR AND LOWERING_LIBDEFLATE)
  target_compile_definitions(lowering_units PUBLIC LOWERING_WITH_LIBDEFLATE)
  target_include_directories(lowering_units SYSTEM PUBLIC ${LOWERING_LIBDEFLATE_DIR})
  target_link_libraries(lowering_units PUBLIC ${LOWERING_LIBDEFLATE})
elseif(TARGET lowering_warnings)
  message(WARNING "libdeflate was not found, so verifying checksums will be slow. On Debian: apt install libdeflate-dev")
endif()

find_path(LOWERING_CLI11_DIR CLI/CLI.hpp)
if(LOWERING_CLI11_DIR) # only lowering::main() needs it
  target_sources(lowering_targets PRIVATE command.cpp)
  target_include_directories(lowering_targets SYSTEM PRIVATE ${LOWERING_CLI11_DIR})
endif()

find_library(LOWERING_FLATBUFFERS flatbuffers)
if(LOWERING_FLATBUFFERS)
  add_executable(lowering_wire_generator EXCLUDE_FROM_ALL wire_generator.cpp)
  target_link_libraries(lowering_wire_generator PRIVATE lowering::lowering ${LOWERING_FLATBUFFERS} $<TARGET_NAME_IF_EXISTS:lowering_warnings>)
endif()
