#include <fmt/core.h>

#include "api/environment.hpp"
#include "command/commands.hpp"
#include "devices/device_info.hpp"
#include "report/readable.hpp"
#include "text/json.hpp"
#include "text/terminal.hpp"

namespace clutil::tools {

void ListDevices(bool json) {
  const std::vector<detail::Candidate> candidates = detail::DiscoverDevices();
  const std::vector<std::string> reasons =
      WhyUnselected(candidates, detail::ReadSettings({}).selection);
  Json list = Json::array();
  Table table("><<>><<", {"", "device", "type", "units", "memory", "platform", "used"});
  for (size_t i = 0; i < candidates.size(); ++i) {
    const DeviceInfo& device = candidates[i].info;
    const std::string type(detail::TypeName(device.type));
    list.push_back({{"index", i},
                    {"name", device.name},
                    {"type", type},
                    {"vendor", device.vendor},
                    {"platform", device.platform_name},
                    {"version", device.version},
                    {"driver_version", device.driver_version},
                    {"compute_units", device.compute_units},
                    {"memory_bytes", device.memory_bytes},
                    {"shares_host_memory", device.shares_host_memory},
                    {"used", reasons[i].empty()},
                    {"why_not", reasons[i]}});
    table.Add(
        {std::to_string(i), device.name, type, std::to_string(device.compute_units),
         detail::BytesText(device.memory_bytes) + (device.shares_host_memory ? " shared" : ""),
         device.platform_name, reasons[i].empty() ? "yes" : "no: " + reasons[i]});
  }
  fmt::print("{}", json ? JsonText({{"devices", list}}) : table.Text());
}

}  // namespace clutil::tools
