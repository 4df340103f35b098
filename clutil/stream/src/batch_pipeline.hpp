#pragma once

#include <stop_token>

#include "stream/compiled_stream.hpp"

namespace clutil::detail::stream {

/// The output for a whole input of that length.
uint64_t OutputSize(const Network& network, Tail tail, uint64_t input);

/// One run. The calling thread reads batches, and a few others each carry one through all parts.
StreamReport RunBatches(CompiledStream& stream, const StreamInput& input,
                        const StreamOutput& output, const std::stop_token& stop);

}  // namespace clutil::detail::stream
