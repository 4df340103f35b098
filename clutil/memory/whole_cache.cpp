#include "memory/whole_cache.hpp"

#include <algorithm>
#include <string_view>

namespace clutil::detail {
namespace {

// More than the kernels of one body share, and a bound where each chunk brings arrays of its own.
constexpr size_t kMostEntries = 16;

}  // namespace

std::shared_ptr<const Placement> WholeCache::Get(const Placement::Request& request,
                                                 Transfer& upload) {
  const HostBytes host = request.array.Host(request.span());
  const auto send = [&] { return std::make_shared<Placement>(Placement::Copied(request, upload)); };
  if (host.size() == 0 || !host.contiguous() || request.array.plan().scratch) return send();
  const size_t hash =
      std::hash<std::string_view>{}({reinterpret_cast<const char*>(host.front()), host.size()});
  std::shared_ptr<const Placement> copy;
  const auto known = std::ranges::find(entries_, host.array, &Entry::data);
  if (known != entries_.end()) {
    if (known->hash == hash && known->copy->bytes() == request.bytes) copy = known->copy;
    entries_.erase(known);
  }
  if (entries_.size() == kMostEntries) entries_.erase(entries_.begin());
  if (!copy) copy = send();
  entries_.push_back({host.array, hash, copy});
  return copy;
}

}  // namespace clutil::detail
