include(${CMAKE_CURRENT_LIST_DIR}/expect.cmake)
file(REMOVE model.tiny model.json)
# The commands are the manual's.
file(READ ${ROOT}/docs/adding-a-backend.md page)
string(REGEX MATCH "```sh\n([^`]*)```" block "${page}")
string(REPLACE "examples/" "${ROOT}/examples/" script "${CMAKE_MATCH_1}")
get_filename_component(programs ${PROGRAM} DIRECTORY)
get_filename_component(tools ${FLATC} DIRECTORY)
set(ENV{PATH} "${programs}:${tools}:$ENV{PATH}")
execute_process(COMMAND sh -ec "${script}" COMMAND_ERROR_IS_FATAL ANY)
file(READ model.json model)
string(REGEX REPLACE "[ \n\"]" "" model "${model}")
expect("${model}" "kind:Dense,inputs:.0,1.,output:2.*kind:Mul.*kind:Tanh.*kind:Mul.*kind:Add")
expect("${model}" "shape:.1,2.,data:.0,0,128,191,0,0,0,64.") # the folded weight: -1 and 2
