add_executable(clutil_test
  access_test.cpp
  array_test.cpp
  bad_input_test.cpp
  check_test.cpp
  chunk_test.cpp
  copy_threads_test.cpp
  data_path_test.cpp
  fork_test.cpp
  groups_test.cpp
  host_test.cpp
  loop_test.cpp
  model_store_test.cpp
  per_device_test.cpp
  program_test.cpp
  property_test.cpp
  report_test.cpp
  runtime_test.cpp
  variant_test.cpp
  view_test.cpp
  work_items_test.cpp)
clutil_configure(clutil_test)
target_link_libraries(clutil_test PRIVATE clutil::clutil Boost::headers
                      nlohmann_json::nlohmann_json GTest::gmock_main)
target_precompile_headers(clutil_test PRIVATE <gmock/gmock.h> <clutil/clutil.hpp>)
clutil_embed_kernels(clutil_test FILES kernels/checked.cl kernels/grouped.cl kernels/mixture.cl kernels/plain.cl
                     kernels/variants.cl)

# Suites that need a machine of their own are run only there.
set(special "Seed/*:TinyMemory*:FaultyDevice*:NoPlatform*:DuplicatePlatform*:IntegratedGpu*")
set(test $<TARGET_FILE:clutil_test>)

clutil_add_test(loops.real COMMAND ${test} "--gtest_filter=-*Emulated*:${special}")
clutil_add_test(loops.emulated COMMAND ${emulate} ${machines}/mixed.json -- ${test}
                "--gtest_filter=-ProgramTest*:CheckTest*:UnequalDevices*:${special}")

# Random group sizes would each cost PoCL a compilation.
clutil_add_test(properties.real COMMAND ${test} --gtest_filter=Seed/*
                ENVIRONMENT POCL_WORK_GROUP_SPECIALIZATION=0)
clutil_add_test(properties.emulated
                COMMAND ${emulate} ${machines}/mixed.json -- ${test} --gtest_filter=Seed/*)

clutil_add_test(tiny_memory COMMAND ${emulate} ${machines}/faulty/tiny-memory.json -- ${test}
                --gtest_filter=TinyMemory*)
clutil_add_test(integrated_gpu COMMAND ${emulate} ${machines}/integrated.json -- ${test}
                --gtest_filter=IntegratedGpu*)
foreach(fault refuses hangs)
  clutil_add_test(device_${fault} COMMAND ${emulate} ${machines}/faulty/${fault}.json -- ${test}
                  --gtest_filter=FaultyDevice*)
endforeach()

set(vendors ${CMAKE_CURRENT_BINARY_DIR}/vendors)
file(MAKE_DIRECTORY ${vendors}/none)
file(WRITE ${vendors}/twice/first.icd "libpocl.so.2\n")
file(WRITE ${vendors}/twice/second.icd "libpocl.so.2\n")
clutil_add_test(no_platform COMMAND ${test} --gtest_filter=NoPlatform*
                ENVIRONMENT OCL_ICD_VENDORS=${vendors}/none)
clutil_add_test(empty_platform COMMAND ${test} --gtest_filter=NoPlatform*
                ENVIRONMENT POCL_DEVICES=none)
clutil_add_test(duplicate_platform COMMAND ${test} --gtest_filter=DuplicatePlatform*
                ENVIRONMENT OCL_ICD_VENDORS=${vendors}/twice)
