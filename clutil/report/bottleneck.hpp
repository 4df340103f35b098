#pragma once

#include <string_view>

#include "clutil/scheduler/chunk_record.hpp"

namespace clutil::detail {

/// Tells from one device's chunks what limits it.
class Bottleneck {
 public:
  /// Chunks come in the order in which they finished.
  void Add(const ChunkRecord& chunk);
  Bound bound() const;

 private:
  Seconds upload_{};
  Seconds kernel_{};
  Seconds download_{};
  Seconds occupied_{};  // with some chunk assigned and not finished
  Seconds last_finish_{};
};

/// One word, or none for `kUnknown`.
std::string_view BoundName(Bound bound);

}  // namespace clutil::detail
