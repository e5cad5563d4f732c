# Hosts that need flags of their own.
if(ZLIB_FOUND)
  add_library(portable_unit OBJECT portable_unit.cpp)
  target_compile_definitions(portable_unit PRIVATE LOWERING_PORTABLE)
  target_link_libraries(portable_unit PRIVATE lowering::lowering lowering_warnings)
  add_library(zlib_unit OBJECT zlib_unit.cpp)
  target_compile_definitions(zlib_unit PRIVATE LOWERING_WITH_ZLIB)
  target_link_libraries(zlib_unit PRIVATE lowering::lowering lowering_warnings ZLIB::ZLIB)

  # Of two inline definitions, a linker keeps the first.
  add_executable(portable_first $<TARGET_OBJECTS:portable_unit> $<TARGET_OBJECTS:zlib_unit>)
  add_executable(zlib_first $<TARGET_OBJECTS:zlib_unit> $<TARGET_OBJECTS:portable_unit>)
  foreach(host portable_first zlib_first)
    target_link_libraries(${host} PRIVATE lowering::lowering ZLIB::ZLIB)
    add_dependencies(lowering_examples ${host})
    add_test(NAME ${host} COMMAND ${host} ${host}.scratch)
  endforeach()
endif()

add_executable(two_threads EXCLUDE_FROM_ALL two_threads.cpp)
target_link_libraries(two_threads PRIVATE lowering::lowering lowering_warnings -fsanitize=thread)
target_compile_options(two_threads PRIVATE -fsanitize=thread)

if(LOWERING_EIGEN_DIR)
  include(CheckCXXCompilerFlag)
  check_cxx_compiler_flag(-march=native LOWERING_HAS_NATIVE) # the wider the registers, the more addresses matter
  add_executable(kernels_anywhere kernels_anywhere.cpp)
  target_link_libraries(kernels_anywhere PRIVATE lowering::lowering lowering_warnings)
  target_include_directories(kernels_anywhere SYSTEM PRIVATE ${LOWERING_EIGEN_DIR})
  target_compile_options(kernels_anywhere PRIVATE $<$<BOOL:${LOWERING_HAS_NATIVE}>:-march=native>)
  add_dependencies(lowering_examples kernels_anywhere)
  add_test(NAME kernels_anywhere COMMAND kernels_anywhere)
endif()
