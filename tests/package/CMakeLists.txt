# A user's project. `check` copies it out of the checkout and builds it against each kind of package.
cmake_minimum_required(VERSION 3.25)
project(consumer CXX)

if(CLUTIL_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(clutil GIT_REPOSITORY "${CLUTIL_GIT_URL}" GIT_TAG "${CLUTIL_GIT_TAG}")
  FetchContent_MakeAvailable(clutil)
else()
  find_package(clutil 0.1 CONFIG REQUIRED)
endif()

add_executable(old_consumer old_consumer.cpp)
target_link_libraries(old_consumer PRIVATE clutil::compat)
target_compile_options(old_consumer PRIVATE -Wall -Wextra -Wpedantic -Werror)
set_target_properties(old_consumer PROPERTIES CXX_STANDARD 11 CXX_EXTENSIONS OFF)

add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE clutil::clutil)
target_compile_options(consumer PRIVATE -Wall -Wextra -Wpedantic -Werror)
clutil_embed_kernels(consumer FILES "kernel files/triple.cl" "kernel files/factor.h")

if(NOT CLUTIL_GIT_URL)
  add_executable(mpi_consumer mpi_consumer.cpp)
  target_link_libraries(mpi_consumer PRIVATE clutil::mpi)
  target_compile_options(mpi_consumer PRIVATE -Wall -Wextra -Wpedantic -Werror)
endif()
