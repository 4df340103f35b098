add_executable(footprint_test analyser_test.cpp examples_test.cpp pattern_test.cpp random_kernel.cpp
               soundness_test.cpp)
clutil_configure(footprint_test)
target_link_libraries(footprint_test PRIVATE clutil_internals GTest::gmock_main)
clutil_add_test(footprint COMMAND footprint_test)
