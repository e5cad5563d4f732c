include(${CMAKE_CURRENT_LIST_DIR}/expect.cmake)
file(REMOVE model.tiny model.json)
execute_process(COMMAND ${PROGRAM} model.tiny COMMAND_ERROR_IS_FATAL ANY)
execute_process(COMMAND ${FLATC} --json --defaults-json ${ROOT}/examples/own_backend.fbs -- model.tiny
                COMMAND_ERROR_IS_FATAL ANY)
file(READ model.json model)
string(REGEX REPLACE "[ \n\"]" "" model "${model}")
expect("${model}" "kind:Dense,inputs:.0,1.,output:2.*kind:Mul.*kind:Tanh.*kind:Mul.*kind:Add")
expect("${model}" "shape:.1,2.,data:.0,0,128,191,0,0,0,64.") # the folded weight: -1 and 2
