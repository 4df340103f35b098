add_library(fault_layer SHARED layer.cpp)
clutil_configure(fault_layer OPENCL_VERSION 300)
target_include_directories(fault_layer PRIVATE ${PROJECT_SOURCE_DIR}/devices/include
                           ${OpenCL_INCLUDE_DIRS})

add_executable(faults_test every_call_test.cpp failure_test.cpp recovery_test.cpp repeat_test.cpp
               run_ahead_test.cpp stall_test.cpp)
clutil_configure(faults_test)
target_link_libraries(faults_test PRIVATE clutil_internals clutil_emulator_headers fault_layer GTest::gmock_main)
target_precompile_headers(faults_test PRIVATE <gmock/gmock.h> <clutil/clutil.hpp>)
clutil_embed_kernels(faults_test FILES faults.cl)

foreach(part "faults;-*EveryCall*" "every_call;*/EveryCall.*" "recovery;*EveryCallOf*")
  list(POP_FRONT part name)
  clutil_add_test(${name} COMMAND ${emulate} ${machines}/mixed.json -- $<TARGET_FILE:faults_test>
                  --gtest_filter=${part} ENVIRONMENT OPENCL_LAYERS=$<TARGET_FILE:fault_layer>)
endforeach()
