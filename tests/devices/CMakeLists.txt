add_executable(devices_test
  cache_folder_test.cpp
  kernel_turns_test.cpp
  objects_test.cpp
  quirks_test.cpp
  scan_test.cpp
  selection_test.cpp
  source_tree_test.cpp)
clutil_configure(devices_test)
target_link_libraries(devices_test PRIVATE clutil_internals GTest::gmock_main)
target_precompile_headers(devices_test PRIVATE <gmock/gmock.h> <filesystem>)
clutil_add_test(devices COMMAND devices_test)
