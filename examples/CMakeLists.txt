add_custom_target(lowering_examples)

foreach(example build_by_hand custom_op npu_backend own_backend)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE lowering::lowering lowering_warnings)
  add_dependencies(lowering_examples ${example})
endforeach()

add_executable(compiled_host compiled_host.cpp)
target_link_libraries(compiled_host PRIVATE lowering::compiled lowering_warnings)
add_dependencies(lowering_examples compiled_host)
