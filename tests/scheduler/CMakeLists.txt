add_executable(scheduler_test
  chunk_tracker_test.cpp
  core_share_test.cpp
  fixed_policies_test.cpp
  jobs_test.cpp
  loop_controller_test.cpp
  machine_test.cpp
  memory_test.cpp
  model_json_test.cpp
  one_chunk_test.cpp
  pina_test.cpp
  policy_contract_test.cpp
  range_set_test.cpp
  resident_test.cpp
  scheduler_test.cpp
  short_loops_test.cpp
  simulator_test.cpp
  staging_test.cpp
  tuner_test.cpp
  width_test.cpp)
clutil_configure(scheduler_test)
target_compile_definitions(scheduler_test PRIVATE CLUTIL_TESTS_DIR="${PROJECT_SOURCE_DIR}/tests")
target_link_libraries(scheduler_test PRIVATE clutil_internals clutil_simulator GTest::gmock_main)
clutil_add_test(scheduler COMMAND scheduler_test)
