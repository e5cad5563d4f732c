include(${CMAKE_CURRENT_LIST_DIR}/expect.cmake)
file(REMOVE model.npu host.graph)
execute_process(COMMAND ${PROGRAM} ${ROOT}/samples/mobilenet.pt2 ${ROOT}/samples/mobilenet_samples.npz model.npu
                OUTPUT_FILE host.graph ERROR_VARIABLE said COMMAND_ERROR_IS_FATAL ANY)
expect("${said}" "on the host: aten.softmax.int: this target has no Amax")
expect("${said}" "a region of [0-9]+ steps in [0-9]+ bytes; the lower bound is")

execute_process(COMMAND ${RUNNER} model.npu host.graph ${ROOT}/samples/mobilenet.npz OUTPUT_VARIABLE ran
                COMMAND_ERROR_IS_FATAL ANY)
message(STATUS "${said}${ran}")
expect("${ran}" "^1 programs") # the whole network, from its first convolution to its logits
