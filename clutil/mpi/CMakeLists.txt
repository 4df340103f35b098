# Always static, so that no package of the library depends on one implementation of MPI.
add_library(clutil_mpi STATIC
  src/allotment.cpp
  src/channel.cpp
  src/cluster.cpp
  src/cluster_form.cpp
  src/courier.cpp
  src/dealer.cpp
  src/hand.cpp
  src/messages.cpp
  src/replica.cpp
  src/terms.cpp)
add_library(clutil::mpi ALIAS clutil_mpi)
clutil_configure(clutil_mpi)
set_target_properties(clutil_mpi PROPERTIES EXPORT_NAME mpi POSITION_INDEPENDENT_CODE ON)
target_include_directories(clutil_mpi PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(clutil_mpi PUBLIC clutil MPI::MPI_CXX
  PRIVATE fmt::fmt $<BUILD_INTERFACE:Boost::headers> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
# Messages are short, and their coding takes most of the build's time when optimised in full.
set_source_files_properties(src/messages.cpp PROPERTIES COMPILE_OPTIONS -O1)
