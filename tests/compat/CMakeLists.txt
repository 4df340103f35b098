add_executable(compat_test device_test.cpp loop_test.cpp memory_test.cpp routines_test.cpp)
clutil_configure(compat_test)
target_link_libraries(compat_test PRIVATE clutil_internals GTest::gmock_main)
target_compile_definitions(compat_test PRIVATE CLUTIL_KERNELS="${CMAKE_CURRENT_SOURCE_DIR}")
target_precompile_headers(compat_test PRIVATE <gmock/gmock.h>)

# Each group size would cost PoCL a compilation.
clutil_add_test(compat.real COMMAND compat_test ENVIRONMENT POCL_WORK_GROUP_SPECIALIZATION=0)
clutil_add_test(compat.emulated COMMAND ${emulate} ${machines}/mixed.json -- $<TARGET_FILE:compat_test>)
