# One program tests the layers that a loop passes through. Each has its folder.
add_executable(clutil_test
  api/bad_input_test.cpp
  api/chunk_test.cpp
  api/device_view_test.cpp
  api/loop_test.cpp
  api/per_device_test.cpp
  api/property_test.cpp
  api/runtime_test.cpp
  api/view_test.cpp
  check/check_test.cpp
  executor/host_test.cpp
  executor/model_store_test.cpp
  executor/variant_test.cpp
  launch/access_test.cpp
  launch/groups_test.cpp
  launch/undeclared_test.cpp
  memory/array_test.cpp
  memory/copy_threads_test.cpp
  memory/data_path_test.cpp
  memory/interleaved_test.cpp
  memory/pressure_test.cpp
  program/program_test.cpp
  program/source_test.cpp
  program/work_items_test.cpp
  report/report_test.cpp
  threads/fork_test.cpp
  threads/process_test.cpp
  threads/thread_pool_test.cpp)
clutil_configure(clutil_test)
target_link_libraries(clutil_test PRIVATE clutil_internals clutil_emulator_headers GTest::gmock_main)
target_precompile_headers(clutil_test PRIVATE <gmock/gmock.h> <clutil/clutil.hpp>)
clutil_embed_kernels(clutil_test FILES kernels/across.cl kernels/checked.cl kernels/grouped.cl kernels/interleaved.cl
                     kernels/mixture.cl kernels/ordinary.cl
                     kernels/plain.cl kernels/variants.cl)

# Suites that need a machine of their own are run only there.
set(special "Seed/*:Cramped/*:TinyMemory*:FaultyDevice*:NoPlatform*:DuplicatePlatform*:IntegratedGpu*")
set(test $<TARGET_FILE:clutil_test>)

clutil_add_test(loops.real COMMAND ${test} "--gtest_filter=-*Emulated*:${special}")
clutil_add_test(loops.emulated COMMAND ${emulate} ${machines}/mixed.json -- ${test}
                "--gtest_filter=-ProgramTest*:CheckTest*:UnequalDevices*:*DeathTest*:${special}")

# Random group sizes would each cost PoCL a compilation.
clutil_add_test(properties.real COMMAND ${test} --gtest_filter=Seed/*
                ENVIRONMENT POCL_WORK_GROUP_SPECIALIZATION=0)
clutil_add_test(properties.emulated
                COMMAND ${emulate} ${machines}/mixed.json -- ${test} --gtest_filter=Seed/*)

clutil_add_test(memory_pressure COMMAND ${emulate} ${machines}/slow-links.json -- ${test}
                --gtest_filter=Cramped/*)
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
