# A compiler for a small runtime, to copy and grow. With lowering installed:
#
#   cmake -S . -B build -G Ninja && cmake --build build && ctest --test-dir build
cmake_minimum_required(VERSION 3.22)
project(tiny LANGUAGES CXX)

if(NOT TARGET lowering::compiled)
  find_package(lowering REQUIRED)
endif()

lowering_add_wire_structs(tiny_structs tiny.fbs)

add_library(tiny_backend encode.cpp decode.cpp)
target_link_libraries(tiny_backend PUBLIC lowering::compiled tiny_structs)

add_executable(tiny main.cpp)
target_link_libraries(tiny PRIVATE tiny_backend)

find_package(Catch2 REQUIRED)
add_executable(tiny_tests test.cpp)
target_link_libraries(tiny_tests PRIVATE tiny_backend Catch2::Catch2WithMain)
target_precompile_headers(tiny_tests PRIVATE <lowering/testing.hpp>)

enable_testing()
add_test(NAME tiny_tests COMMAND tiny_tests)
