#include "report/readable.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace clutil::detail {

std::string CountText(uint64_t count) {
  std::string digits = fmt::format("{}", count);
  for (size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, 1, ',');
  return digits;
}

std::string TimeText(Seconds time) {
  const double seconds = time.count();
  if (seconds >= 1) return fmt::format("{:.2f} s", seconds);
  return seconds >= 1e-3 ? fmt::format("{:.1f} ms", seconds * 1e3)
                         : fmt::format("{:.0f} us", seconds * 1e6);
}

std::string BytesText(uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  auto amount = static_cast<double>(bytes) / 1024;
  const char* prefix = "KMGTPE";
  while (amount >= 1024) {
    amount /= 1024;
    ++prefix;
  }
  return fmt::format("{:.1f} {}iB", amount, *prefix);
}

std::string ListRanges(std::span<const Range> ranges) {
  constexpr size_t kMostListed = 16;
  std::string text;
  for (const Range range : ranges.first(std::min(ranges.size(), kMostListed))) {
    text += fmt::format("{}[{}, {})", text.empty() ? "" : ", ", range.begin, range.end);
  }
  if (ranges.size() > kMostListed) text += fmt::format(" and {} more", ranges.size() - kMostListed);
  return text;
}

std::string ConfigText(const DeviceReport& device) {
  return device.variant + (device.variant.empty() || device.tuning.empty() ? "" : ", ") +
         device.tuning;
}

std::string Printable(std::string_view text) {
  std::string printable(text);
  std::ranges::replace_if(
      printable, [](unsigned char byte) { return byte < ' ' || byte == '\x7f'; }, ' ');
  return printable;
}

}  // namespace clutil::detail
