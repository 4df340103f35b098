add_executable(virtual_device_test buffer_test.cpp device_test.cpp image_test.cpp launch_test.cpp
               program_test.cpp queue_test.cpp)
clutil_configure(virtual_device_test)
target_link_libraries(virtual_device_test PRIVATE clutil_internals GTest::gmock_main)
target_compile_definitions(virtual_device_test PRIVATE CLUTIL_FORMATS="${formats}")
clutil_embed_kernels(virtual_device_test FILES unchanged.cl)

# The static policy splits all that can be.
set(run $<TARGET_FILE:clutil_command> run -- $<TARGET_FILE:virtual_device_test>)
clutil_add_test(run.real COMMAND ${run} --gtest_filter=-*Emulated*
                ENVIRONMENT CLUTIL_SCHEDULER=static POCL_WORK_GROUP_SPECIALIZATION=0)
clutil_add_test(run.emulated COMMAND ${emulate} ${machines}/mixed.json -- ${run}
                ENVIRONMENT CLUTIL_SCHEDULER=static)
clutil_add_test(run.command COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check $<TARGET_FILE:clutil_command>
                $<TARGET_FILE:virtual_device_test> $<TARGET_FILE:sample_saxpy>)
