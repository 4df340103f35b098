#include "memory/halo_export.hpp"

#include <span>

namespace clutil::detail {
namespace {

// Each run takes a command. More are better fetched as one rectangle,
constexpr size_t kMostRuns = 4;
// and beside the transfer of more bytes, asking for them takes no time.
constexpr uint64_t kMostBytes = 4 << 20;

}  // namespace

// They land in a buffer of their own, as only the array can tell when its host copy may change.
HaloExport::HaloExport(const Placement& placement, size_t device, Transfer& download,
                       const Event& after)
    : array_(&placement.array()),
      device_(device),
      runs_(array_->resident()->Wanted(device, placement.writes())) {
  if (runs_.size() > kMostRuns || Count(runs_) > kMostBytes) runs_.clear();
  packed_.resize(Count(runs_));
  std::span<std::byte> rest = packed_;
  for (const Range run : runs_) {
    download.Copy(HostBytes::Of(rest.first(run.size())), placement.buffer(),
                  run.begin - placement.start(), after);
    rest = rest.subspan(run.size());
  }
}

void HaloExport::Deliver() const {
  const auto lock = array_->Host({}).Lock();
  std::span<const std::byte> rest = packed_;
  for (const Range run : runs_) {
    array_->resident()->Deliver(device_, run.begin, rest.first(run.size()));
    rest = rest.subspan(run.size());
  }
}

}  // namespace clutil::detail
