# For clang, with -fsanitize=fuzzer-no-link among the flags. `make fuzz` builds and runs them.
add_custom_target(lowering_fuzzers)
foreach(name zip pickle npz sizes convert)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE lowering::compiled lowering_warnings -fsanitize=fuzzer)
  target_compile_options(fuzz_${name} PRIVATE -fsanitize-ignorelist=${CMAKE_CURRENT_SOURCE_DIR}/not_ours.txt)
add_dependencies(lowering_fuzzers fuzz_${name})
if(NOT name STREQUAL convert) # whose mutator has no use for comparisons, which would take half of its time
    target_compile_options(fuzz_${name} PRIVATE -fsanitize-coverage=trace-cmp)
  endif()
endforeach()
