#include "clutil/src/memory/scatter.hpp"

#include <algorithm>
#include <deque>
#include <vector>

#include "clutil/src/executor/work.hpp"

namespace clutil::detail {
namespace {

// Long enough to hide the latency of a download, short enough to stay in the cache while merged.
constexpr uint64_t kBlockBytes = 4 << 20;

template <class Calls>
void OnDeviceOf(const ScatteredCopy& copy, const Calls& calls) {
  try {
    calls();
  } catch (const DriverError& fault) {
    throw OutputsLost{copy.worker->pool().position(), fault};
  }
}

}  // namespace

void KeepChanges(const std::byte* before, const std::byte* after, std::byte* merged, size_t count) {
  for (size_t i = 0; i < count; ++i) merged[i] = after[i] != before[i] ? after[i] : merged[i];
}

void MergeScattered(const SlicedArray& array, std::span<const ScatteredCopy> copies,
                    bool& changed) {
  const Stopwatch stopwatch;
  const HostBytes all = array.Host(array.extent());
  std::vector<std::byte> before(std::min(kBlockBytes, all.size()));
  std::vector<std::vector<std::byte>> after(copies.size(), before);

  for (uint64_t offset = 0; offset < all.size(); offset += kBlockBytes) {
    const HostBytes block = all.Part(offset, kBlockBytes);
    std::deque<Transfer> downloads;
    for (size_t i = 0; i < copies.size(); ++i) {
      downloads.emplace_back(*copies[i].worker, Transfer::Direction::kDown, stopwatch);
      if (copies[i].placement == nullptr) {
        std::copy_n(copies[i].host + offset, block.size(), after[i].data());
        continue;
      }
      OnDeviceOf(copies[i], [&] {
        downloads[i].Copy({after[i].data(), {0, block.size()}}, copies[i].placement->buffer(),
                          offset);
        downloads[i].Flush();
      });
    }
    block.PackInto(before.data());
    for (size_t i = 0; i < copies.size(); ++i) {
      if (copies[i].placement) OnDeviceOf(copies[i], [&] { downloads[i].Complete(); });
      if (i > 0) KeepChanges(before.data(), after[i].data(), after[0].data(), block.size());
    }
    block.UnpackFrom(after[0].data());
    if (offset == 0 && array.resident())
      array.resident()->Written(ResidentArray::kHost, array.extent());
    changed = true;
  }
}

}  // namespace clutil::detail
