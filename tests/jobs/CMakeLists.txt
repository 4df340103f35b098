add_executable(jobs_test job_test.cpp property_test.cpp)
clutil_configure(jobs_test)
target_link_libraries(jobs_test PRIVATE clutil_trace_report GTest::gmock_main)
clutil_embed_kernels(jobs_test FILES jobs.cl)

set(test $<TARGET_FILE:jobs_test>)
clutil_add_test(jobs.real COMMAND ${test} --gtest_filter=-FaultyDevice*
                ENVIRONMENT POCL_WORK_GROUP_SPECIALIZATION=0)
clutil_add_test(jobs.emulated COMMAND ${emulate} ${machines}/mixed.json -- ${test}
                --gtest_filter=-FaultyDevice*)
foreach(fault refuses hangs)
  clutil_add_test(jobs.device_${fault} COMMAND ${emulate} ${machines}/faulty/${fault}.json -- ${test}
                  --gtest_filter=FaultyDevice*)
endforeach()
