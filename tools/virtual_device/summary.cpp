#include "virtual_device/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "report/readable.hpp"
#include "report/report_sum.hpp"

namespace virtual_device {
namespace {

// For a kernel. A reason may have a figure in it, and so differ from launch to launch.
constexpr size_t kMostReasons = 4;

bool TookPart(const clutil::DeviceReport& device) { return device.items > 0; }

std::string WhyWhole(const clutil::Report& launch) {
  const auto idle = std::ranges::find_if_not(launch.devices, TookPart);
  return idle == launch.devices.end() ? "there is only one device" : idle->left_out;
}

}  // namespace

void Summary::Add(const clutil::Report& launch) {
  const std::scoped_lock lock(mutex_);
  KernelTotal& kernel = kernels_[launch.name];
  kernel.sum.name = launch.name;
  clutil::detail::AddToSum(launch, kernel.sum);
  ++kernel.launches;
  if (std::ranges::count_if(launch.devices, TookPart) > 1) {
    ++kernel.split;
    return;
  }
  const std::string why = WhyWhole(launch);
  const bool room = kernel.why_whole.size() < kMostReasons || kernel.why_whole.contains(why);
  ++kernel.why_whole[room ? why : "other reasons"];
}

std::string Summary::Text() const {
  const std::scoped_lock lock(mutex_);
  std::ostringstream out;
  uint64_t launches = 0;
  uint64_t split = 0;
  for (const auto& [name, kernel] : kernels_) {
    clutil::Report sum = kernel.sum;
    for (clutil::DeviceReport& device : sum.devices) device.left_out.clear();
    out << sum << fmt::format("  split: {} of {} launches\n", kernel.split, kernel.launches);
    for (const auto& [why, count] : kernel.why_whole)
      out << fmt::format("  not split, {} times: {}\n", count, clutil::detail::Printable(why));
    launches += kernel.launches;
    split += kernel.split;
  }
  return out.str() + fmt::format("clutil: {} of {} launches were split\n", split, launches);
}

}  // namespace virtual_device
