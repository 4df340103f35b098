#include "report/bottleneck.hpp"

#include <algorithm>
#include <array>

namespace clutil::detail {

void Bottleneck::Add(const ChunkRecord& chunk) {
  upload_ += chunk.upload.busy + (chunk.bytes_up > 0 ? chunk.setup : Seconds{});
  kernel_ += chunk.kernel.busy;
  download_ += chunk.download.busy;
  occupied_ += std::max(chunk.finished - std::max(chunk.assigned, last_finish_), Seconds{});
  last_finish_ = std::max(last_finish_, chunk.finished);
}

// The two directions of a link overlap, so only the slower counts.
Bound Bottleneck::bound() const {
  if (occupied_ + kernel_ == Seconds::zero()) return Bound::kUnknown;
  const Seconds transfer = std::max(upload_, download_);
  const Seconds waiting = occupied_ - upload_ - kernel_ - download_;
  if (waiting > std::max(kernel_, transfer)) return Bound::kLaunches;
  return transfer > kernel_ ? Bound::kTransfer : Bound::kCompute;
}

std::string_view BoundName(Bound bound) {
  constexpr std::array kNames{"", "compute", "transfer", "launches"};
  return kNames.at(static_cast<size_t>(bound));
}

}  // namespace clutil::detail
