find_package(CLI11 REQUIRED)
find_package(PNG REQUIRED)

clutil_add_headers(samples)
add_library(clutil_sample_support STATIC matrix_market.cpp picture.cpp sample.cpp)
clutil_configure(clutil_sample_support)
target_link_libraries(clutil_sample_support PUBLIC clutil::clutil clutil_samples_headers PRIVATE CLI11::CLI11 PNG::PNG)
# The command-line parser runs once, and takes most of the build's time when optimised.
set_source_files_properties(sample.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_custom_target(samples)
function(clutil_add_sample name)
  add_executable(sample_${name} ${name}.cpp)
  clutil_configure(sample_${name})
  set_target_properties(sample_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(sample_${name} PRIVATE clutil_sample_support ${ARGN})
  target_compile_options(sample_${name} PRIVATE -O1)  # their work is in their kernels
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${name}.cl)
    clutil_embed_kernels(sample_${name} FILES ${name}.cl)
  endif()
  add_dependencies(samples sample_${name})
endfunction()

foreach(name bitonic blur equaliser fdtd frames heat histogram mandelbrot matmul nbody pricing saxpy sharpen
             spmv)
  clutil_add_sample(${name})
endforeach()
# Square roots and comparisons are vectorised only if they need not set errno or trap.
target_compile_options(sample_pricing PRIVATE -O3 -fno-math-errno -fno-trapping-math)
clutil_add_sample(boost_compute Boost::headers)

if(TARGET clutil_mpi)
  clutil_add_sample(mandelbrot_mpi clutil::mpi)
  clutil_embed_kernels(sample_mandelbrot_mpi FILES mandelbrot.cl)
endif()

find_package(CLBlast CONFIG QUIET)
if(CLBlast_FOUND)
  clutil_add_sample(clblast_gemm clblast)
endif()
