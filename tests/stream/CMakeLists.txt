add_executable(stream_test graph_test.cpp property_test.cpp stream_test.cpp)
clutil_configure(stream_test)
target_link_libraries(stream_test PRIVATE clutil_internals clutil_stream_headers clutil_emulator_headers
                      clutil_samples_headers GTest::gmock_main)
clutil_embed_kernels(stream_test FILES scramble.cl)

set(test $<TARGET_FILE:stream_test>)
# Each size of batch would cost PoCL a compilation.
clutil_add_test(stream.real COMMAND ${test} --gtest_filter=-FaultyStream*:EmulatedStream*
                ENVIRONMENT POCL_WORK_GROUP_SPECIALIZATION=0)
clutil_add_test(stream.emulated COMMAND ${emulate} ${machines}/mixed.json -- ${test}
                --gtest_filter=*RandomStream*:EmulatedStream*)
foreach(fault refuses hangs)
  clutil_add_test(stream.device_${fault} COMMAND ${emulate} ${machines}/faulty/${fault}.json -- ${test}
                  --gtest_filter=FaultyStream*)
endforeach()
