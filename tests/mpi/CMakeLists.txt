add_executable(cluster_test allotment_test.cpp cluster_test.cpp main.cpp)
clutil_configure(cluster_test)
target_link_libraries(cluster_test PRIVATE clutil::mpi clutil_mpi_headers clutil_trace_report GTest::gmock)
clutil_embed_kernels(cluster_test FILES cluster.cl)

# clutil_add_mpi_test(<name> <transport> <ranks> <command>...)
function(clutil_add_mpi_test name transport ranks)
  clutil_add_test(mpi.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/launch ${transport} ${ranks} ${ARGN}
                  ENVIRONMENT POCL_WORK_GROUP_SPECIALIZATION=0 MPIEXEC=${MPIEXEC_EXECUTABLE})
endfunction()

set(test $<TARGET_FILE:cluster_test>)
set(usual --gtest_filter=Cluster*:Allotment*)
clutil_add_mpi_test(one_rank memory 1 ${test} ${usual})
clutil_add_mpi_test(two_ranks memory 2 ${test} ${usual})
clutil_add_mpi_test(three_ranks loopback 3 ${emulate} ${machines}/mixed.json -- ${test} ${usual})
# Three devices for four ranks leave one without.
clutil_add_mpi_test(four_ranks memory 4 ${emulate} ${machines}/mixed.json -- ${test} ${usual})
foreach(fault refuses hangs)
  clutil_add_mpi_test(device_${fault} memory 3 ${emulate} ${machines}/faulty/${fault}.json -- ${test}
                      --gtest_filter=*FaultyRank*)
endforeach()
clutil_add_mpi_test(slow_devices memory 2 ${emulate} ${machines}/mpi/slow.json -- ${test}
                    --gtest_filter=SlowRank*)
if(NOT CMAKE_CXX_FLAGS MATCHES -fsanitize)  # They would need many times the memory.
  clutil_add_mpi_test(long_messages loopback 2 ${test} --gtest_filter=LongMessage*)
endif()
clutil_add_mpi_test(sample memory 2 $<TARGET_FILE:sample_mandelbrot_mpi> --size 101 -o /dev/null)
