# The starter project's command, on its own op and its own pass.
include(${CMAKE_CURRENT_LIST_DIR}/expect.cmake)

function(expect_of_command pattern)
  execute_process(COMMAND ${PROGRAM} ${ARGN} OUTPUT_VARIABLE said ERROR_VARIABLE said)
  expect("${said}" "${pattern}")
endfunction()

set(model ${ROOT}/samples/custom_op.pt2)
expect_of_command("for tiny.*2 .1 Linear, 1 Swish.*verified" convert ${model} -o starter.tiny --verify)
expect_of_command("lowered for tiny.*1 Swish" inspect ${model})
expect_of_command("Stage Optimize.*FuseSwish" passes)
expect_of_command("example.scaled_swish" ops)
expect_of_command("yes +aten.linear.*writes +Swish" ops --target tiny)
expect_of_command("there is no target 'tflite'.*Run `tiny --help`" passes --target tflite)

file(WRITE swish.graph "graph(%x: float32[3]) { %a = Swish(x=%x, beta=0.5) %s = Sigmoid(self=%a) %y = Mul(self=%a, other=%s) return %y }")
expect_of_command("Swish.x=%x, beta=0.5.*Swish.x=%1, beta=1" opt swish.graph --passes FuseSwish)
