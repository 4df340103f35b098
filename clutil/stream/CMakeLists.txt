clutil_add_layer(clutil_stream
  src/compiled_stream.cpp
  src/composition.cpp
  src/conveyor.cpp
  src/dataflow.cpp
  src/ends.cpp
  src/functions.cpp
  src/generator.cpp
  src/network.cpp
  src/partition.cpp
  src/reel.cpp
  src/spelling.cpp
  src/stream.cpp
  src/tally.cpp)
target_link_libraries(clutil_stream PUBLIC clutil_loops)
clutil_embed_kernels(clutil_stream HEADER clutil_stream_kernels.hpp
                     NAMESPACE clutil::detail::kernels FILES src/tapes.cl)
