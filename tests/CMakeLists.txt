find_package(Catch2 REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "^(consume|fuzz|mistakes)/")
add_executable(lowering_tests ${sources})
target_link_libraries(lowering_tests PRIVATE lowering_stock)
target_precompile_headers(lowering_tests PRIVATE unit/support.hpp)
target_compile_definitions(lowering_tests PRIVATE LOWERING_SAMPLES="${PROJECT_SOURCE_DIR}/samples")

if(TARGET Catch2::Catch2WithMain)
  target_link_libraries(lowering_tests PRIVATE Catch2::Catch2WithMain)
else() # most builds of Catch2 v2 come without a main()
  file(CONFIGURE OUTPUT catch_main.cpp CONTENT "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n")
  add_library(lowering_catch_main STATIC ${CMAKE_CURRENT_BINARY_DIR}/catch_main.cpp)
  target_link_libraries(lowering_catch_main PUBLIC Catch2::Catch2)
  target_link_libraries(lowering_tests PRIVATE lowering_catch_main)
endif()

add_test(NAME unit COMMAND lowering_tests "~[random]")
add_test(NAME random_graphs COMMAND lowering_tests "[random]")
set_tests_properties(unit random_graphs PROPERTIES LABELS unit)

add_subdirectory(mistakes)
add_subdirectory(examples)
