#include "devices/selection.hpp"

#include <algorithm>

#include "clutil/devices/error.hpp"
#include "fuzz/fuzz.hpp"

// A filter, and after the first line break an embargo.
void Fuzz(std::string_view input) {
  using clutil::DeviceType, clutil::detail::ParseEmbargo;
  const std::vector<clutil::detail::Candidate> machine{
      {.info = {.type = DeviceType::kCpu, .name = "pthread", .platform_name = "PoCL"}},
      {.info = {.type = DeviceType::kGpu, .name = "Big 100", .vendor = "Acme"}},
      {.info = {.type = DeviceType::kAccelerator, .name = "old"}, .defect = "too old"}};
  const size_t end = std::min(input.find('\n'), input.size());
  try {
    const std::vector<size_t> embargo = ParseEmbargo(input.substr(end), "the embargo");
    const auto reasons = Select(machine, {.terms = std::string(input, 0, end), .embargo = embargo});
    Require(std::ranges::count(reasons, "") > 0 && !reasons[2].empty());
    for (const size_t index : embargo) Require(index >= reasons.size() || !reasons[index].empty());
  } catch (const clutil::Error&) {  // NOLINT(bugprone-empty-catch): refused
  }
}
