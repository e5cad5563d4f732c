include(${CMAKE_CURRENT_LIST_DIR}/expect.cmake)
file(REMOVE custom_op.tflite)
execute_process(COMMAND ${PROGRAM} ${ROOT}/samples/custom_op.pt2 custom_op.tflite OUTPUT_VARIABLE report
                COMMAND_ERROR_IS_FATAL ANY)
# One of the pass's two multiplications has gone into the weights.
expect("${report}" "^1 Linear\n1 Mul\n1 ScaledSwish\nverified")
file(STRINGS custom_op.tflite custom_code REGEX "^Swish$")
expect("${custom_code}" "Swish")
