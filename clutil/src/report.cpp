#include "clutil/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ostream>

namespace clutil {
namespace {

std::string Count(uint64_t count) {
  std::string digits = fmt::format("{}", count);
  for (size_t at = digits.size(); at > 3; at -= 3) digits.insert(at - 3, 1, ',');
  return digits;
}

std::string Time(Seconds time) {
  const double seconds = time.count();
  if (seconds >= 1) return fmt::format("{:.2f} s", seconds);
  return seconds >= 1e-3 ? fmt::format("{:.1f} ms", seconds * 1e3)
                         : fmt::format("{:.0f} us", seconds * 1e6);
}

std::string Bytes(uint64_t bytes) {
  if (bytes < 1024) return fmt::format("{} B", bytes);
  auto amount = static_cast<double>(bytes) / 1024;
  const char* prefix = "KMGTPE";
  while (amount >= 1024) {
    amount /= 1024;
    ++prefix;
  }
  return fmt::format("{:.1f} {}iB", amount, *prefix);
}

}  // namespace

std::ostream& operator<<(std::ostream& out, const Report& report) {
  uint64_t items = 0;
  size_t width = std::string_view("device").size();
  for (const DeviceReport& device : report.devices) {
    items += device.items;
    width = std::max(width, device.name.size());
  }
  const auto row = [&](const auto& name, const auto&... cells) {
    out << fmt::format("  {:<{}}", name, width)
        << fmt::format(" {:>13} {:>6} {:>6} {:>9} {:>10} {:>10}\n", cells...);
  };

  out << fmt::format("{}: {} items in {} ({})\n", report.name, Count(items), Time(report.seconds),
                     report.policy);
  row("device", "items", "share", "chunks", "busy", "up", "down");
  for (const DeviceReport& device : report.devices) {
    if (device.chunks > 0) {
      const double share = static_cast<double>(device.items) / static_cast<double>(items);
      row(device.name, Count(device.items), fmt::format("{:.1f}%", 100 * share), device.chunks,
          Time(device.busy), Bytes(device.bytes_up), Bytes(device.bytes_down));
    }
    if (!device.left_out.empty()) {
      out << fmt::format("  {:<{}}   left out: {}\n", device.chunks > 0 ? "" : device.name, width,
                         device.left_out);
    }
  }
  if (report.cancelled()) {
    uint64_t indices = 0;
    for (const Range range : report.unfinished) indices += range.size();
    out << fmt::format("  stopped with {} indices unfinished\n", Count(indices));
  }
  for (const Failure& failure : report.failures) {
    out << fmt::format("  failure: {} on indices [{}, {}): {}\n",
                       report.devices.at(failure.device).name, failure.indices.begin,
                       failure.indices.end, failure.what);
  }
  for (const std::string& note : report.notes) out << "  note: " << note << '\n';
  return out;
}

}  // namespace clutil
