#include "devices/selection.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string.hpp>
#include <charconv>
#include <locale>
#include <optional>

#include "clutil/devices/error.hpp"
#include "devices/device_info.hpp"
#include "devices/host_device.hpp"

namespace clutil::detail {
namespace {

// Room for a hundred full device names.
constexpr size_t kLongestList = 16384;

std::vector<std::string> Split(std::string_view text, const char* separators,
                               std::string_view origin) {
  if (text.size() > kLongestList) {
    throw Error(fmt::format("{} is longer than {} characters", origin, kLongestList));
  }
  std::vector<std::string> terms;
  boost::split(terms, std::string(text), boost::is_any_of(separators));
  for (std::string& term : terms) boost::trim(term, std::locale::classic());
  std::erase(terms, "");
  return terms;
}

std::optional<size_t> AsIndex(std::string_view term) {
  size_t index = 0;
  const auto [end, error] = std::from_chars(term.begin(), term.end(), index);
  return error == std::errc{} && end == term.end() ? std::optional(index) : std::nullopt;
}

bool IsType(const std::string& term) {
  return term == "all" || term == "cpu" || term == "gpu" || term == "accelerator" || term == "host";
}

bool Names(const Selection& selection, std::string_view type) {
  return std::ranges::any_of(Split(selection.terms, ",", selection.origin), [&](const auto& term) {
    return boost::iequals(term, type, std::locale::classic());
  });
}

bool Matches(const std::string& term, size_t index, const DeviceInfo& device) {
  if (IsType(term)) return term == "all" || term == TypeName(device.type);
  if (const auto wanted = AsIndex(term)) return *wanted == index;
  const auto mentions = [&](const std::string& text) {
    return boost::icontains(text, term, std::locale::classic());
  };
  return mentions(device.name) || mentions(device.vendor) || mentions(device.platform_name);
}

[[noreturn]] void Refuse(std::string_view problem, std::span<const Candidate> candidates,
                         std::span<const std::string> reasons = {}) {
  std::string message = fmt::format(
      "{}. Select with all, cpu, gpu, accelerator, host, an index or part of a name, separated by "
      "commas. The devices are:",
      problem);
  for (size_t i = 0; i < candidates.size(); ++i) {
    const DeviceInfo& device = candidates[i].info;
    message += fmt::format("\n  {}: {} ({}, {})", i, device.name, TypeName(device.type),
                           device.platform_name);
    if (!reasons.empty()) message += ": " + reasons[i];
  }
  throw Error(message, CL_DEVICE_NOT_FOUND);
}

// A type may be absent, so that "cpu,gpu" suits any machine. An index or a name may not.
std::vector<std::string> ReadTerms(std::span<const Candidate> candidates,
                                   const Selection& selection) {
  std::vector<std::string> terms = Split(selection.terms, ",", selection.origin);
  if (terms.empty()) return {"all"};
  for (std::string& term : terms) {
    const std::string as_typed = term;
    boost::to_lower(term, std::locale::classic());
    bool known = IsType(term);
    for (size_t i = 0; i < candidates.size(); ++i) known |= Matches(term, i, candidates[i].info);
    if (!known) {
      Refuse(fmt::format("\"{}\" in {} matches no device", as_typed, selection.origin), candidates);
    }
  }
  return terms;
}

}  // namespace

std::vector<std::string> WhyUnselected(std::span<const Candidate> candidates,
                                       const Selection& selection) {
  // The virtual device is made of those that the environment selects, and stands for any of them.
  if (candidates.size() == 1 && candidates.front().info.platform_name == kVirtualPlatform)
    return {""};
  const std::vector<std::string> terms = ReadTerms(candidates, selection);
  std::vector<std::string> reasons(candidates.size());
  const DeviceInfo* first_cpu = nullptr;
  for (size_t i = 0; i < candidates.size(); ++i) {
    const DeviceInfo& device = candidates[i].info;
    const auto matches = [&](const std::string& term) { return Matches(term, i, device); };
    const auto is_index = [&](const std::string& term) { return AsIndex(term) == i; };
    if (!candidates[i].defect.empty()) {
      reasons[i] = candidates[i].defect;
    } else if (std::ranges::count(selection.embargo, i) > 0) {
      reasons[i] = "under embargo";
    } else if (std::ranges::none_of(terms, matches)) {
      reasons[i] = fmt::format("not in {} \"{}\"", selection.origin, selection.terms);
    } else if (selection.predicate && !selection.predicate(device)) {
      reasons[i] = "rejected by the predicate";
    } else if (device.type == DeviceType::kCpu) {
      if (first_cpu == nullptr) first_cpu = &device;
      if (device.platform != first_cpu->platform && std::ranges::none_of(terms, is_index)) {
        reasons[i] = fmt::format("{} already drives this CPU", first_cpu->platform_name);
      }
    }
  }
  return reasons;
}

std::vector<std::string> Select(std::span<const Candidate> candidates, const Selection& selection) {
  std::vector<std::string> reasons = WhyUnselected(candidates, selection);
  if (std::ranges::count(reasons, "") == 0 && !HostWillDo(selection)) {
    Refuse("no device is selected", candidates, reasons);
  }
  return reasons;
}

bool SelectsHost(const Selection& selection) {
  const bool named = Split(selection.terms, ",", selection.origin).empty() ||
                     Names(selection, "all") || Names(selection, "cpu") || Names(selection, "host");
  return named && (!selection.predicate || selection.predicate(HostDevice::Make().info()));
}

bool HostWillDo(const Selection& selection) {
  return (!selection.require_opencl || Names(selection, "host")) && SelectsHost(selection);
}

std::vector<size_t> ParseEmbargo(std::string_view text, std::string_view origin) {
  std::vector<size_t> indices;
  for (const std::string& term : Split(text, ":,", origin)) {
    const auto index = AsIndex(term);
    if (!index) {
      throw Error(fmt::format(
          "\"{}\" in {} is not a device index; list indices with colons between them, such as 0:2",
          term, origin));
    }
    indices.push_back(*index);
  }
  return indices;
}

}  // namespace clutil::detail
