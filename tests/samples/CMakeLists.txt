find_package(PNG REQUIRED)

add_executable(picture_test picture_test.cpp)
clutil_configure(picture_test)
target_link_libraries(picture_test PRIVATE clutil_sample_support clutil_internals PNG::PNG GTest::gmock_main)

clutil_add_test(samples.pictures COMMAND picture_test)
clutil_add_test(samples COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check ${PROJECT_BINARY_DIR}/samples
                ENVIRONMENT POCL_WORK_GROUP_SPECIALIZATION=0)
