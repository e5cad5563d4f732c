lowering_find_header(CLI11 CLI/CLI.hpp libcli11-dev)
find_package(ZLIB)

# The tests link this too, so that the stock pipelines are compiled once.
add_library(lowering_stock STATIC targets.cpp registry.cpp)
target_include_directories(lowering_stock PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(lowering_stock PUBLIC lowering::lowering lowering_warnings)
if(ZLIB_FOUND)
  target_compile_definitions(lowering_stock PUBLIC LOWERING_WITH_ZLIB)
  target_link_libraries(lowering_stock PUBLIC ZLIB::ZLIB)
endif()

add_executable(lowering_command commands.cpp main.cpp)
target_include_directories(lowering_command SYSTEM PRIVATE ${LOWERING_CLI11_DIR})
target_link_libraries(lowering_command PRIVATE lowering_stock)
set_target_properties(lowering_command PROPERTIES OUTPUT_NAME lowering RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS lowering_command COMPONENT command)

add_executable(lowering_scaling EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/benchmarks/scaling.cpp)
target_link_libraries(lowering_scaling PRIVATE lowering_stock)
