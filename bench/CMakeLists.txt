add_custom_target(benchmarks)
add_dependencies(benchmarks clutil_emulator)

function(clutil_add_benchmark name)
  add_executable(${name} ${name}.cpp)
  clutil_configure(${name})
  target_link_libraries(${name} PRIVATE fmt::fmt ${ARGN})
  add_dependencies(benchmarks ${name})
endfunction()

clutil_add_benchmark(first_result clutil::clutil)

clutil_add_benchmark(emulated_loop clutil::clutil)
clutil_embed_kernels(emulated_loop FILES add_one.cl)
clutil_add_benchmark(real_loop clutil::clutil)
clutil_embed_kernels(real_loop FILES ../samples/mandelbrot.cl)
