#include "clutil/report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ostream>

#include "devices/process.hpp"
#include "report/bottleneck.hpp"
#include "report/readable.hpp"

namespace clutil {

using detail::BytesText, detail::CountText, detail::TimeText;

std::ostream& operator<<(std::ostream& out, const Report& report) {
  const detail::LibraryCode code;
  uint64_t items = 0;
  size_t width = std::string_view("device").size();
  for (const DeviceReport& device : report.devices) {
    items += device.items;
    width = std::max(width, device.name.size());
  }
  const auto row = [&](const auto& name, const auto&... cells) {
    out << fmt::format("  {:<{}}", name, width)
        << fmt::format(" {:>13} {:>6} {:>6} {:>9} {:>10} {:>10}  {}\n", cells...);
  };

  out << fmt::format("{}: {} items in {} ({})\n", report.name, CountText(items),
                     TimeText(report.seconds), report.policy);
  row("device", "items", "share", "chunks", "busy", "up", "down", "bound by");
  for (const DeviceReport& device : report.devices) {
    if (device.chunks > 0) {
      std::string how(detail::BoundName(device.bound));
      if (const std::string config = detail::ConfigText(device); !config.empty())
        how += fmt::format(" ({})", config);
      if (device.ahead > 0)
        how += fmt::format("{}{} items left running", how.empty() ? "" : "; ",
                           CountText(device.ahead));
      const double share = static_cast<double>(device.items) / static_cast<double>(items);
      row(device.name, CountText(device.items), fmt::format("{:.1f}%", 100 * share), device.chunks,
          TimeText(device.busy), BytesText(device.bytes_up), BytesText(device.bytes_down), how);
    }
    if (!device.left_out.empty()) {
      out << fmt::format("  {:<{}}   left out: {}\n", device.chunks > 0 ? "" : device.name, width,
                         device.left_out);
    }
  }
  for (const ArrayReport& array : report.arrays)
    out << "  " << array.name << ": " << array.access << '\n';
  if (report.cancelled()) {
    uint64_t indices = 0;
    for (const Range range : report.unfinished) indices += range.size();
    out << fmt::format("  stopped with {} indices unfinished\n", CountText(indices));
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
