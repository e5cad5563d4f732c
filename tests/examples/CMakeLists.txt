# Runs each example and reads its file back. Build the target lowering_examples first.
function(lowering_check_example example)
  add_test(NAME ${example} COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:${example}> -DROOT=${PROJECT_SOURCE_DIR} ${ARGN}
                                   -P ${CMAKE_CURRENT_SOURCE_DIR}/${example}.cmake)
  set_tests_properties(${example} PROPERTIES LABELS examples)
endfunction()

lowering_check_example(build_by_hand)
lowering_check_example(compiled_host)
lowering_check_example(custom_op -DCOMPILED=$<TARGET_FILE:custom_op_compiled> -DOBJECT=$<TARGET_OBJECTS:custom_op_compiled> -DNM=${CMAKE_NM})
lowering_check_example(tiny)
lowering_check_example(own_backend -DFLATC=${LOWERING_FLATC})

add_executable(run_npu run_npu.cpp)
target_link_libraries(run_npu PRIVATE lowering::compiled lowering_warnings npu_structs)
add_dependencies(lowering_examples run_npu)
lowering_check_example(npu_backend -DRUNNER=$<TARGET_FILE:run_npu>)

add_test(NAME doc_snippets COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P
                                   ${CMAKE_CURRENT_SOURCE_DIR}/doc_snippets.cmake)
set_tests_properties(doc_snippets PROPERTIES LABELS examples)
