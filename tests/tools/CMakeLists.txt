add_executable(tools_test emulator_test.cpp report_test.cpp trace_reader_test.cpp tracing_test.cpp
               trials_test.cpp ${PROJECT_SOURCE_DIR}/tools/command/trials.cpp)
clutil_configure(tools_test)
target_link_libraries(tools_test PRIVATE clutil_trace_report clutil_command_headers clutil_emulator_headers
                      GTest::gmock_main)
target_compile_definitions(tools_test PRIVATE CLUTIL_FORMATS="${formats}")
target_precompile_headers(tools_test PRIVATE <gmock/gmock.h> <clutil/clutil.hpp>)

clutil_add_test(tools COMMAND ${emulate} ${formats}/machine_v1.json -- $<TARGET_FILE:tools_test>)
clutil_add_test(command COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check $<TARGET_FILE:clutil_command>
                $<TARGET_FILE:sample_saxpy>)
