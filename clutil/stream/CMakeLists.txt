clutil_add_layer(stream COLD
  USES api
  SOURCES
    src/batch_counter.cpp
    src/batch_pipeline.cpp
    src/compiled_stream.cpp
    src/composition.cpp
    src/dataflow.cpp
    src/ends.cpp
    src/functions.cpp
    src/generator.cpp
    src/inbox.cpp
    src/network.cpp
    src/partition.cpp
    src/spelling.cpp
    src/stream.cpp
    src/tape_buffer.cpp)
clutil_embed_kernels(clutil_stream_layer HEADER clutil_stream_kernels.hpp
                     NAMESPACE clutil::detail::kernels FILES src/tapes.cl)
