# For `./dev fuzz`, as they need clang. A target fails by crashing, or by an unexpected exception.
add_custom_target(fuzzers)

function(clutil_add_fuzzer name)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  clutil_configure(fuzz_${name})
  target_link_libraries(fuzz_${name} PRIVATE ${ARGN})
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
endfunction()

clutil_add_fuzzer(machine clutil_simulator)
clutil_add_fuzzer(matrix clutil_sample_support clutil_internals)
clutil_add_fuzzer(model clutil_simulator)
clutil_add_fuzzer(program clutil_internals)
clutil_add_fuzzer(scan clutil_internals)
clutil_add_fuzzer(selection clutil_internals)
clutil_add_fuzzer(trace clutil_trace_report)
