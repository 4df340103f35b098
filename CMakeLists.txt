cmake_minimum_required(VERSION 3.25)
project(clutil VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "One OpenCL loop on every CPU and GPU of a machine at once")

option(CLUTIL_WERROR "Treat compiler warnings as errors" OFF)
option(CLUTIL_BUILD_SAMPLES "Build the samples even without the tests" OFF)
option(CLUTIL_BUILD_TOOLS "Build the clutil command" ${PROJECT_IS_TOP_LEVEL})
option(CLUTIL_BUILD_MPI "Build clutil::mpi if MPI is found" ON)
option(CLUTIL_BUILD_ANALYSER "Build the kernel analyser into the library if LLVM is found" ON)
option(CLUTIL_UNITY_BUILD "Compile each layer of the library as one file" ON)
option(CLUTIL_INSTALL "Generate install rules and packages" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL)
  option(BUILD_TESTING "Build the tests" ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
  endif()
endif()

find_package(Threads REQUIRED)
find_package(OpenCL REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)

include(cmake/clutilEmbed.cmake)
include(cmake/targets.cmake)

if(CLUTIL_BUILD_ANALYSER)
  include(cmake/llvm.cmake)
endif()
if(CLUTIL_CLANG AND NOT CLUTIL_ANALYSER_FILE)  # unless that of another build is given
  set(CLUTIL_ANALYSER_FILE ${PROJECT_BINARY_DIR}/tools/analyser/clutil-analyser)
  add_subdirectory(tools/analyser)
endif()

add_subdirectory(devices)
add_subdirectory(scheduler)
add_subdirectory(clutil)

# Users link one library, made of the layers.
add_library(clutil)
add_library(clutil::clutil ALIAS clutil)
target_sources(clutil PRIVATE $<TARGET_OBJECTS:clutil_built_in_analyser>)
foreach(layer IN LISTS CLUTIL_LAYERS)
  target_sources(clutil PRIVATE $<TARGET_OBJECTS:clutil_${layer}_layer>)
endforeach()
foreach(folder devices scheduler clutil clutil/compat clutil/jobs clutil/stream)
  target_include_directories(clutil PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/${folder}/include>)
endforeach()
target_compile_features(clutil PUBLIC cxx_std_20)
target_link_libraries(clutil PUBLIC OpenCL::OpenCL PRIVATE fmt::fmt Threads::Threads)
set_target_properties(clutil PROPERTIES LINKER_LANGUAGE CXX VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# The same with its inner headers, for this project's own tools, tests and benchmarks.
add_library(clutil_internals INTERFACE)
target_link_libraries(clutil_internals INTERFACE clutil clutil_api_headers)

# The same library for programs that include only <clUtil.h>, in any version of C++.
add_library(clutil_compat INTERFACE)
add_library(clutil::compat ALIAS clutil_compat)
set_target_properties(clutil_compat PROPERTIES EXPORT_NAME compat)
target_include_directories(clutil_compat INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/clutil/compat/include>)
target_link_libraries(clutil_compat INTERFACE $<LINK_ONLY:clutil> OpenCL::OpenCL)

if(CLUTIL_BUILD_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI 3 QUIET COMPONENTS CXX)
  if(MPI_CXX_FOUND)
    add_subdirectory(clutil/mpi)
  endif()
endif()

if(CLUTIL_BUILD_TOOLS OR (PROJECT_IS_TOP_LEVEL AND BUILD_TESTING))
  add_subdirectory(tools)
endif()

if(CLUTIL_INSTALL)
  include(cmake/install.cmake)
endif()

if(PROJECT_IS_TOP_LEVEL)
  if(BUILD_TESTING OR CLUTIL_BUILD_SAMPLES)
    add_subdirectory(samples)
  endif()
  if(BUILD_TESTING)
    enable_testing()
    add_subdirectory(tests)
    add_subdirectory(bench EXCLUDE_FROM_ALL)
  endif()
endif()
