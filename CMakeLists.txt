cmake_minimum_required(VERSION 3.22)

file(STRINGS include/lowering/version.hpp version_line REGEX "version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(lowering VERSION ${version} LANGUAGES CXX)

option(LOWERING_BUILD_TOOLS "Build the lowering command" ${PROJECT_IS_TOP_LEVEL})
option(LOWERING_BUILD_TESTS "Build the tests and the examples" OFF)
option(LOWERING_BUILD_FUZZERS "Build the libFuzzer targets, with clang" OFF)
option(LOWERING_INSTALL "Install the headers and the CMake package" ${PROJECT_IS_TOP_LEVEL})

include(cmake/dependencies.cmake)
include(cmake/wire_structs.cmake)
find_package(Threads REQUIRED)

add_library(lowering INTERFACE)
add_library(lowering::lowering ALIAS lowering)
target_compile_features(lowering INTERFACE cxx_std_20)
# As a system folder it is searched last, so that our ops/ and passes/ never shadow a host's.
if(NOT PROJECT_IS_TOP_LEVEL)
  set(search_last SYSTEM)
endif()
target_include_directories(lowering ${search_last} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(lowering INTERFACE Threads::Threads)
target_compile_options(lowering INTERFACE $<$<AND:$<PLATFORM_ID:Windows>,$<CXX_COMPILER_ID:GNU>>:-Wa,-mbig-obj>)
lowering_add_dependencies(lowering)

if(LOWERING_INSTALL)
  include(cmake/install.cmake)
endif()

if(LOWERING_BUILD_TOOLS OR LOWERING_BUILD_TESTS)
  if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
  endif()
  string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}") # as fast, and far quicker to build
  set(CMAKE_CXX_EXTENSIONS OFF)
  add_library(lowering_warnings INTERFACE)
  target_compile_options(lowering_warnings INTERFACE -Wall -Wextra -Wpedantic -Wconversion)
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU") # it collects its garbage less often, which takes more memory and less time
    target_compile_options(lowering_warnings INTERFACE $<$<CONFIG:Release>:--param=ggc-min-heapsize=1000000>)
  endif()
endif()

add_subdirectory(src)
if(LOWERING_BUILD_TOOLS OR LOWERING_BUILD_TESTS)
  add_subdirectory(tools)
endif()

if(LOWERING_BUILD_FUZZERS)
  add_subdirectory(tests/fuzz)
endif()

if(LOWERING_BUILD_TESTS)
  enable_testing()
  add_subdirectory(examples)
  add_subdirectory(tests)
endif()
