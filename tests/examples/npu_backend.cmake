include(${CMAKE_CURRENT_LIST_DIR}/expect.cmake)
file(REMOVE model.npu npu.json)
set(convert ${PROGRAM} convert ${ROOT}/samples/mobilenet.pt2 -o model.npu --quantize int8
            --calibrate ${ROOT}/samples/mobilenet_samples.npz)
execute_process(COMMAND ${convert} --sram-bytes 100 ERROR_VARIABLE said RESULT_VARIABLE status)
expect("${status}: ${said}" "^1: error: a region needs [0-9]+ bytes, which is more than --sram-bytes")

execute_process(COMMAND ${convert} --report npu.json --trace --verbose OUTPUT_VARIABLE summary ERROR_VARIABLE said
                COMMAND_ERROR_IS_FATAL ANY)
expect("${summary}" "^wrote model.npu for npu.*accuracy.*arena +[0-9]+ bytes")
expect("${said}" "== ChooseLayouts.*note: on the host: aten.softmax.int: this target has no Amax\n    at samples/programs.py")
if(said MATCHES "aten.conv2d.default[^\n]*(float32|NhwcConv2d)")
  message(FATAL_ERROR "A convolution stayed in float:\n${said}")
endif()
file(READ npu.json report)
expect("${report}" "\"target\": \"npu\"")

execute_process(COMMAND ${RUNNER} model.npu ${ROOT}/samples/mobilenet.npz OUTPUT_VARIABLE ran COMMAND_ERROR_IS_FATAL ANY)
message(STATUS "${summary}${ran}")
expect("${ran}" "^1 programs") # the whole network, from its first convolution to its logits

execute_process(COMMAND ${PROGRAM} convert --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
expect("${help}" "--sram-bytes")
if(help MATCHES "--vela|--chipset|--tokenizer")
  message(FATAL_ERROR "The help has options of targets that this command lacks:\n${help}")
endif()
