add_executable(stream_test graph_test.cpp property_test.cpp stream_test.cpp)
clutil_configure(stream_test)
target_link_libraries(stream_test PRIVATE clutil::clutil fmt::fmt GTest::gmock_main)
clutil_embed_kernels(stream_test FILES scramble.cl)

set(test $<TARGET_FILE:stream_test>)
clutil_add_test(stream.real COMMAND ${test} --gtest_filter=-FaultyStream*:EmulatedStream*)
clutil_add_test(stream.emulated COMMAND ${emulate} ${machines}/mixed.json -- ${test}
                --gtest_filter=*RandomStream*:EmulatedStream*)
clutil_add_test(stream.device_refuses COMMAND ${emulate} ${machines}/faulty/refuses.json -- ${test}
                --gtest_filter=FaultyStream*)
