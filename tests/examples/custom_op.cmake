include(${CMAKE_CURRENT_LIST_DIR}/expect.cmake)
file(REMOVE custom_op.tflite)
execute_process(COMMAND ${PROGRAM} ${ROOT}/samples/custom_op.pt2 custom_op.tflite OUTPUT_VARIABLE report
                COMMAND_ERROR_IS_FATAL ANY)
# One of the pass's two multiplications has gone into the weights.
expect("${report}" "^1 Linear\n1 Mul\n1 ScaledSwish\nverified")
file(STRINGS custom_op.tflite custom_code REGEX "^Swish$")
expect("${custom_code}" "Swish")

execute_process(COMMAND ${COMPILED} ${ROOT}/samples/custom_op.pt2 custom_op_compiled.tflite COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${CMAKE_COMMAND} -E compare_files custom_op.tflite custom_op_compiled.tflite COMMAND_ERROR_IS_FATAL ANY)

# A pass that LOWERING_PASSES does not list still works, so only this notices that each host now compiles it.
execute_process(COMMAND ${NM} --demangle --defined-only ${OBJECT} OUTPUT_VARIABLE symbols COMMAND_ERROR_IS_FATAL ANY)
expect("${symbols}" "step_of<custom::MoveBetaOut>")
string(REGEX MATCHALL "(step_for|add_node)<lowering::[A-Za-z0-9]+>" unlisted "${symbols}")
if(unlisted)
  message(FATAL_ERROR "List these in LOWERING_PASSES or LOWERING_OPS: ${unlisted}")
endif()
