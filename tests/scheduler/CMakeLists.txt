add_executable(scheduler_test
  scheduler_test.cpp)
clutil_configure(scheduler_test)
target_link_libraries(scheduler_test PRIVATE clutil_scheduler GTest::gmock_main)
add_test(NAME scheduler_test COMMAND scheduler_test)
