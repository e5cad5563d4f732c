# Runs each example and reads its file back. Build the target lowering_examples first.
function(lowering_check_example example)
  add_test(NAME ${example} COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:${example}> -DROOT=${PROJECT_SOURCE_DIR} ${ARGN}
                                   -P ${CMAKE_CURRENT_SOURCE_DIR}/${example}.cmake)
  set_tests_properties(${example} PROPERTIES LABELS examples)
endfunction()

lowering_check_example(build_by_hand)
lowering_check_example(custom_op)

find_program(LOWERING_FLATC flatc)
if(LOWERING_FLATC)
  lowering_check_example(own_backend -DFLATC=${LOWERING_FLATC})
else()
  message(WARNING "The example own_backend goes untested: that needs flatc (apt install flatbuffers-compiler).")
endif()

add_test(NAME doc_snippets COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P
                                   ${CMAKE_CURRENT_SOURCE_DIR}/doc_snippets.cmake)
set_tests_properties(doc_snippets PROPERTIES LABELS examples)
