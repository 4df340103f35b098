#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "clutil/scheduler/range.hpp"
#include "stream/dataflow.hpp"

namespace clutil::detail::stream {

/// The items of a tape that one batch holds, counted from the start of the stream.
struct Stretch {
  uint64_t begin = 0;  ///< From here they are left over from the batch before,
  uint64_t fresh = 0;  ///< from here they are written by this one,
  uint64_t end = 0;
  uint64_t kept = 0;  ///< and from here they are left for the next.

  uint64_t size() const { return end - begin; }
};

struct Batch {
  uint64_t number = 0;
  std::vector<Stretch> tapes;
  std::vector<Range> firings;  ///< By actor.
};

/// Works out each batch from the length of the input alone: every actor fires as often as it can.
class BatchCounter {
 public:
  BatchCounter(std::span<const Actor> actors, size_t tapes)
      : actors_(actors), lengths_(tapes), kept_(tapes), fired_(actors.size()) {}

  /// The input that earlier batches have left over.
  Range left_over() const { return {kept_.front(), lengths_.front()}; }
  /// The input has grown to this length.
  Batch Next(uint64_t input);

 private:
  std::span<const Actor> actors_;
  std::vector<uint64_t> lengths_;
  std::vector<uint64_t> kept_;
  std::vector<uint64_t> fired_;
  uint64_t batches_ = 0;
};

}  // namespace clutil::detail::stream
