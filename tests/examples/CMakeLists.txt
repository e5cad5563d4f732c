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

  set(schema ${PROJECT_SOURCE_DIR}/examples/npu_backend.fbs)
  add_custom_command(OUTPUT npu_backend_generated.h COMMAND ${LOWERING_FLATC} --cpp ${schema} DEPENDS ${schema})
  add_executable(run_npu run_npu.cpp npu_backend_generated.h)
  target_include_directories(run_npu SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
  target_link_libraries(run_npu PRIVATE lowering::lowering lowering_warnings)
  add_dependencies(lowering_examples run_npu)
  lowering_check_example(npu_backend -DRUNNER=$<TARGET_FILE:run_npu>)
else()
  message(WARNING "The example backends go untested: that needs flatc (apt install flatbuffers-compiler).")
endif()

add_test(NAME doc_snippets COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR} -P
                                   ${CMAKE_CURRENT_SOURCE_DIR}/doc_snippets.cmake)
set_tests_properties(doc_snippets PROPERTIES LABELS examples)
