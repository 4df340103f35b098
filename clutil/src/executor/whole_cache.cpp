#include "clutil/src/executor/whole_cache.hpp"

#include <algorithm>
#include <string_view>

namespace clutil::detail {
namespace {

// More than the kernels of one body share, and a bound where each chunk brings arrays of its own.
constexpr size_t kMostEntries = 16;

}  // namespace

std::shared_ptr<const Placement> WholeCache::Get(const SlicedArray& array,
                                                 const Launch::Target& target, WorkerPool& pool,
                                                 Transfer& upload) {
  const Range bytes = array.extent();
  const size_t hash =
      std::hash<std::string_view>{}({reinterpret_cast<const char*>(array.data()), bytes.size()});
  std::shared_ptr<const Placement> copy;
  const auto known = std::ranges::find(entries_, array.data(), &Entry::data);
  if (known != entries_.end()) {
    if (known->hash == hash && known->copy->bytes() == bytes) copy = known->copy;
    entries_.erase(known);
  }
  if (entries_.size() == kMostEntries) entries_.erase(entries_.begin());
  if (!copy)
    copy = std::make_shared<Placement>(Placement::Copied(array, bytes, target, pool, upload));
  entries_.push_back({array.data(), hash, copy});
  return copy;
}

}  // namespace clutil::detail
