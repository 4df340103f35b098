clutil_add_layer(mpi COLD
  USES api
  SOURCES
    src/agreement.cpp
    src/allotment.cpp
    src/channel.cpp
    src/cluster.cpp
    src/cluster_loop.cpp
    src/coordinator.cpp
    src/message_exchange.cpp
    src/messages.cpp
    src/rank_worker.cpp
    src/replica.cpp)
target_link_libraries(clutil_mpi_headers INTERFACE MPI::MPI_CXX)

# Always static, so that no package of the library depends on one implementation of MPI.
add_library(clutil_mpi STATIC $<TARGET_OBJECTS:clutil_mpi_layer>)
add_library(clutil::mpi ALIAS clutil_mpi)
set_target_properties(clutil_mpi PROPERTIES EXPORT_NAME mpi LINKER_LANGUAGE CXX)
target_include_directories(clutil_mpi PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(clutil_mpi PUBLIC clutil MPI::MPI_CXX PRIVATE fmt::fmt)
