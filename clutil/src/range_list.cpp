#include "clutil/src/range_list.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace clutil::detail {

std::string ListRanges(std::span<const Range> ranges) {
  constexpr size_t kMostListed = 16;
  std::string text;
  for (const Range range : ranges.first(std::min(ranges.size(), kMostListed))) {
    text += fmt::format("{}[{}, {})", text.empty() ? "" : ", ", range.begin, range.end);
  }
  if (ranges.size() > kMostListed) text += fmt::format(" and {} more", ranges.size() - kMostListed);
  return text;
}

}  // namespace clutil::detail
