#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "command/commands.hpp"
#include "command/files.hpp"
#include "command/measure.hpp"
#include "report/readable.hpp"
#include "text/json.hpp"
#include "text/terminal.hpp"

namespace clutil::tools {
namespace {

// Further digits would be noise.
double Rounded(double value) {
  const std::string text = fmt::format("{:.3g}", value);
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

Json DeviceJson(const DeviceInfo& device, const Measurements& found) {
  Json json{{"name", device.name},
            {"type", device.type == DeviceType::kCpu ? "cpu" : "gpu"},
            {"compute_units", device.compute_units},
            {"items_per_s", Rounded(found.items_rate)},
            {"width", std::round(Rounded(found.width))},
            {"latency_s", Rounded(found.latency.count())},
            {"launch_s", Rounded(found.launch.count())},
            {"max_alloc", device.max_buffer_bytes}};
  Json measured{{"flops_per_s", Rounded(found.items_rate * kFlopsPerItem)},
                {"memory_bytes_per_s", Rounded(found.memory_rate)},
                {"shares_memory", found.shares_memory},
                {"driver_says_shared", device.shares_host_memory}};
  if (!found.shares_memory) {
    json["link_bytes_per_s"] = Rounded(std::min(found.upload_rate, found.download_rate));
    measured["upload_bytes_per_s"] = Rounded(found.upload_rate);
    measured["download_bytes_per_s"] = Rounded(found.download_rate);
    measured["unpinned_bytes_per_s"] = Rounded(found.unpinned_rate);
  }
  json["measured"] = measured;
  return json;
}

Table::Row DeviceRow(const DeviceInfo& device, const Measurements& found) {
  const auto giga = [](double rate) { return fmt::format("{:.2f}", rate / 1e9); };
  const auto link = [&](double rate) { return found.shares_memory ? "-" : giga(rate); };
  std::string shared = found.shares_memory ? "yes" : "no";
  if (found.shares_memory != device.shares_host_memory) shared += ", whatever its driver says";
  return {device.name,
          detail::TimeText(found.latency),
          fmt::format("{:.0f}", found.width),
          giga(found.items_rate * kFlopsPerItem),
          giga(found.memory_rate),
          link(found.upload_rate),
          link(found.download_rate),
          link(found.unpinned_rate),
          shared};
}

}  // namespace

void Probe(const ProbeOptions& options) {
  const std::string output = options.output.empty() ? "machine.json" : options.output;
  if (options.output.empty() && std::filesystem::exists(output)) {
    throw Error("machine.json exists; name it with -o to replace it");
  }
  const Runtime runtime({.trace = "", .machine = ""});
  Table table("<>>>>>>><", {"device", "latency", "width", "GFLOP/s", "memory GB/s", "up", "down",
                            "unpinned", "shared"});
  Json devices = Json::array();
  double rate = 0;
  {
    const ProgressLine progress;
    progress.Show("Compiling");
    const Program program = CompileMeasurements(runtime);
    for (const Device& device : runtime.devices()) {
      const DeviceInfo& info = device.info();
      try {
        const Measurements found = Measure(program, device, [&](std::string_view step) {
          progress.Show(fmt::format("Measuring the {} of {}", step, info.name));
        });
        devices.push_back(DeviceJson(info, found));
        table.Add(DeviceRow(info, found));
        rate += found.items_rate;
      } catch (const Error& error) {
        progress.Show("");
        fmt::print(stderr, "clutil: {} is left out: {}\n", Printable(info.name), error.what());
      }
    }
  }
  if (devices.empty()) throw Error("no device could be measured");
  const std::string text = JsonText(
      {{"version", detail::kMachineVersion},
       {"about", fmt::format("Measured by clutil probe. An item is {} floating-point operations, "
                             "and the loop takes about a second.",
                             kFlopsPerItem)},
       {"items", std::bit_ceil(static_cast<uint64_t>(rate))},
       {"devices", devices}});
  WriteResult(output, text);
  fmt::print("{}", options.json ? text : fmt::format("{}Wrote {}\n", table.Text(), output));
}

}  // namespace clutil::tools
