find_package(GTest REQUIRED)
if(NOT CLUTIL_CLANG)
  message(WARNING "There is no kernel analyser, so the tests that need footprints will fail.")
endif()

set(CLUTIL_TEST_CACHE ${CMAKE_CURRENT_BINARY_DIR}/cache CACHE PATH
    "Where the tests keep compiled kernels")
set(machines ${CMAKE_CURRENT_SOURCE_DIR}/machines)
set(formats ${CMAKE_CURRENT_SOURCE_DIR}/formats)
set(emulate $<TARGET_FILE:clutil_command> emulate)

# clutil_add_test(<name> COMMAND <argument>... [ENVIRONMENT <variable=value>...])
# Runs on two real PoCL devices, whatever the machine has and the user has set.
function(clutil_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "COMMAND;ENVIRONMENT")
  add_test(NAME ${name} COMMAND ${arg_COMMAND})
  set(environment
    OCL_ICD_VENDORS=pocl.icd "POCL_DEVICES=pthread basic" POCL_CACHE_DIR=${CLUTIL_TEST_CACHE}/pocl
    CLUTIL_CACHE_DIR=${CLUTIL_TEST_CACHE}/clutil CLUTIL_DEVICES= CLUTIL_DEVICE_EMBARGO=
    CLUTIL_SCHEDULER= CLUTIL_MODELS= CLUTIL_CHECK= CLUTIL_TRACE= CLUTIL_MACHINE=
    CLUTIL_ANALYSE= CLUTIL_RECOVER_ARRAYS= CLUTIL_RUN_AHEAD= CLUTIL_RUN_REPORT=
    GTEST_BRIEF=1 ${arg_ENVIRONMENT})
  # The limit only ends a hang. Under a sanitizer, PoCL can take ten minutes to fill an empty cache.
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 1500)
endfunction()

# The race check leaves out the tests that have no threads.
string(FIND "${CMAKE_CXX_FLAGS}" -fsanitize=thread thread_sanitizer)

include_directories(.)
add_subdirectory(fuzz)

# These spend their time in the library or the driver, so optimising them would only slow the build.
add_compile_options(-O0)
add_subdirectory(devices)
if(thread_sanitizer EQUAL -1)
  add_subdirectory(scheduler)
  add_subdirectory(footprint)
endif()
include(loops.cmake)
add_subdirectory(compat)
add_subdirectory(jobs)
add_subdirectory(stream)
if(TARGET clutil_mpi)
  add_subdirectory(mpi)
endif()
add_subdirectory(faults)
add_subdirectory(tools)
add_subdirectory(virtual_device)
add_subdirectory(docs)

add_executable(gpu_targets EXCLUDE_FROM_ALL gpu_targets.cpp)
clutil_configure(gpu_targets)
target_link_libraries(gpu_targets PRIVATE clutil_internals)

# Only so that clang-tidy knows how to compile them; package/check builds them as a user would.
add_library(consumer OBJECT EXCLUDE_FROM_ALL package/consumer.cpp)
set_target_properties(consumer PROPERTIES CXX_SCAN_FOR_MODULES OFF UNITY_BUILD OFF)
target_link_libraries(consumer PRIVATE clutil::clutil)
if(TARGET clutil_mpi)
  target_sources(consumer PRIVATE package/mpi_consumer.cpp)
  target_link_libraries(consumer PRIVATE clutil::mpi)
endif()

add_executable(old_consumer package/old_consumer.cpp)
set_target_properties(old_consumer PROPERTIES CXX_STANDARD 11 CXX_SCAN_FOR_MODULES OFF)
target_link_libraries(old_consumer PRIVATE clutil::compat)
clutil_add_test(compat.static_objects COMMAND old_consumer ${CMAKE_CURRENT_SOURCE_DIR}/package/old.cl)

add_subdirectory(samples)
