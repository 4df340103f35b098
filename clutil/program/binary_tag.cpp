#include "program/binary_tag.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

namespace clutil::detail {

std::shared_ptr<const BinaryTag> BinaryTag::Of(const Device& device) {
  static std::mutex mutex;
  // Never freed, as a program may be built after static objects have ended.
  static auto& tags = *new std::vector<std::weak_ptr<const BinaryTag>>;
  const std::scoped_lock lock(mutex);
  for (const std::weak_ptr<const BinaryTag>& known : tags) {
    if (auto tag = known.lock(); tag && tag->device == &device) return tag;
  }
  const auto free = std::ranges::find_if(tags, [](const auto& tag) { return tag.expired(); });
  auto tag = std::make_shared<const BinaryTag>(
      BinaryTag{&device, static_cast<size_t>(free - tags.begin())});
  (free == tags.end() ? tags.emplace_back() : *free) = tag;
  return tag;
}

}  // namespace clutil::detail
