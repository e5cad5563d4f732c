find_package(Catch2 REQUIRED)
find_package(ZLIB)
find_program(LOWERING_FLATC flatc REQUIRED)

# Usage: lowering_add_schema(NAME.fbs) makes a library NAME_schema, with the reader that flatc generates.
function(lowering_add_schema schema)
  cmake_path(GET schema STEM name)
  add_custom_command(OUTPUT ${name}_generated.h COMMAND ${LOWERING_FLATC} --cpp ${schema} DEPENDS ${schema})
  add_library(${name}_schema INTERFACE ${name}_generated.h)
  target_include_directories(${name}_schema SYSTEM INTERFACE ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(${name}_schema INTERFACE ${LOWERING_FLATBUFFERS})
endfunction()

lowering_add_schema(${CMAKE_CURRENT_SOURCE_DIR}/unit/serialize/wire.fbs)
lowering_add_wire_structs(tree_structs unit/serialize/wire.fbs)
lowering_add_wire_structs(odd_structs unit/serialize/odd.fbs)
target_link_libraries(wire_schema INTERFACE tree_structs odd_structs)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} unit/*.cpp)
add_executable(lowering_tests ${sources})
target_link_libraries(lowering_tests PRIVATE lowering::compiled lowering_warnings wire_schema)
# Most of the time goes into the library's templates, once per translation unit.
set_target_properties(lowering_tests PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 48)
target_compile_definitions(lowering_tests PRIVATE LOWERING_SAMPLES="${PROJECT_SOURCE_DIR}/samples")

if(TARGET Catch2::Catch2WithMain)
  set(catch_main Catch2::Catch2WithMain)
else() # most builds of Catch2 v2 come without a main()
  file(CONFIGURE OUTPUT catch_main.cpp CONTENT "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n")
  add_library(lowering_catch_main STATIC ${CMAKE_CURRENT_BINARY_DIR}/catch_main.cpp)
  target_link_libraries(lowering_catch_main PUBLIC Catch2::Catch2)
  set(catch_main lowering_catch_main)
endif()
target_link_libraries(lowering_tests PRIVATE ${catch_main})

# The edit loop: test_NAME is one NAME.cpp alone. An edit to a pass rebuilds it and the unit of that pass. Which passes
# each target gets is linked as it was last built, by a flag that the build tool does not follow.
foreach(source ${sources})
  string(REGEX REPLACE "(/target)?\\.cpp$" "" name ${source}) # a device's target.cpp goes by its folder
  cmake_path(GET name FILENAME name)
  add_executable(test_${name} EXCLUDE_FROM_ALL ${source})
  target_precompile_headers(test_${name} PRIVATE unit/support.hpp)
  foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS)
    set_target_properties(test_${name} PROPERTIES ${property} $<TARGET_PROPERTY:lowering_tests,${property}>)
  endforeach()
  target_link_libraries(test_${name} PRIVATE wire_schema ${catch_main} -L${PROJECT_BINARY_DIR}/src -llowering_targets lowering_kit)
endforeach()

add_test(NAME unit COMMAND lowering_tests "~[random]")
add_test(NAME random_graphs COMMAND lowering_tests "[random]")
set_tests_properties(unit random_graphs PROPERTIES LABELS unit)

add_subdirectory(hosts)
add_subdirectory(mistakes)
add_subdirectory(examples)
