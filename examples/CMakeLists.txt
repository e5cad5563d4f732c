add_custom_target(lowering_examples)

function(lowering_add_example name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE ${ARGN} lowering_warnings)
  add_dependencies(lowering_examples ${name})
endfunction()

lowering_add_wire_structs(npu_structs npu_backend.fbs)

# Each of these builds with lowering::lowering or with lowering::compiled, as it stands.
lowering_add_example(own_backend own_backend.cpp lowering::lowering)
lowering_add_example(custom_op custom_op.cpp lowering::lowering)
lowering_add_example(custom_op_compiled custom_op.cpp lowering::compiled)
lowering_add_example(build_by_hand build_by_hand.cpp lowering::compiled)
lowering_add_example(npu_backend npu_backend.cpp lowering::compiled npu_structs)

lowering_add_example(compiled_host compiled_host.cpp lowering::compiled)

add_executable(custom_op_precompiled EXCLUDE_FROM_ALL custom_op.cpp) # for `make bench-compile`
target_link_libraries(custom_op_precompiled PRIVATE lowering::precompiled)

add_subdirectory(starter)
add_dependencies(lowering_examples tiny tiny_tests)
