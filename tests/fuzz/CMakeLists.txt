# For clang, with -fsanitize=fuzzer-no-link among the flags. `make fuzz` builds and runs them.
add_custom_target(lowering_fuzzers)
foreach(name zip pickle npz sizes convert)
  add_executable(fuzz_${name} ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE lowering_stock -fsanitize=fuzzer)
  add_dependencies(lowering_fuzzers fuzz_${name})
endforeach()
