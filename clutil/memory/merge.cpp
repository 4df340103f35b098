#include "memory/merge.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "memory/changes.hpp"

namespace clutil::detail {
namespace {

// Long enough to hide the latency of a download, short enough to stay in the cache while merged.
constexpr uint64_t kBlockBytes = 4 << 20;

// Each device's copy of one block, or what the array holds where the device has written nothing.
void Download(std::span<const DeviceCopy> copies, Range block, const std::vector<std::byte>& before,
              std::span<std::vector<std::byte>> after) {
  std::vector<std::shared_ptr<Transfer>> downloads(copies.size());
  std::optional<OutputsLost> loss;
  const auto watched = [&](size_t i, std::function<void(Transfer&)> steps) {
    try {
      Transfer::Watched(downloads[i], std::move(steps));
    } catch (const DriverError& fault) {
      loss.emplace(OutputsLost{copies[i].queues->resources().position(), fault});
      downloads[i].reset();
    }
  };
  for (size_t i = 0; i < copies.size() && !loss; ++i) {
    const DeviceCopy& copy = copies[i];
    const Range part = Overlap(block, copy.writes);
    if (part != block) after[i] = before;
    if (part.empty()) continue;
    std::byte* const into = &after[i][part.begin - block.begin];
    if (copy.placement == nullptr) {
      std::copy_n(copy.host + (part.begin - copy.writes.begin), part.size(), into);
      continue;
    }
    downloads[i] =
        std::make_shared<Transfer>(*copy.queues, Transfer::Direction::kDown, Stopwatch());
    watched(i, [&](Transfer& download) {
      download.Copy({into, {0, part.size()}}, copy.placement->buffer(),
                    part.begin - copy.placement->start());
      download.Flush();
    });
  }
  for (size_t i = 0; i < copies.size(); ++i) {
    if (downloads[i]) watched(i, &Transfer::Complete);
  }
  if (loss) throw OutputsLost(*loss);
}

}  // namespace

void MergeCopies(const SlicedArray& array, std::span<const DeviceCopy> copies, bool& changed) {
  Range writes;
  for (const DeviceCopy& copy : copies) writes = Hull(writes, copy.writes);
  const HostBytes all = array.Host(writes);
  std::vector<std::byte> before(std::min(kBlockBytes, all.size()));
  std::vector<std::vector<std::byte>> after(copies.size(), before);

  for (uint64_t offset = 0; offset < all.size(); offset += kBlockBytes) {
    const HostBytes block = all.Part(offset, kBlockBytes);
    block.PackInto(before.data());
    Download(copies, block.bytes, before, after);
    for (size_t i = 1; i < copies.size(); ++i) {
      MergeChanges(array.plan().reduction, before.data(), after[i].data(), after[0].data(),
                   block.size());
    }
    block.UnpackFrom(after[0].data());
    if (offset == 0 && array.resident()) array.resident()->Written(ResidentArray::kHost, {writes});
    changed = true;
  }
}

}  // namespace clutil::detail
