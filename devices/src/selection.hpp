#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "devices/discovery.hpp"

namespace clutil::detail {

/// Which devices a user wants. Indices count the devices that `DiscoverDevices` lists.
struct Selection {
  /// Separated by commas: "all", a type, "host", an index, or part of a name. Empty means "all".
  std::string terms;
  std::string_view origin = "the device filter";  ///< Where `terms` came from, for messages.
  std::vector<size_t> embargo;
  std::function<bool(const DeviceInfo&)> predicate;
  bool require_opencl = true;
};

/// For each candidate, why it is not used; empty if it is. Throws, listing the devices, if an
/// index or a name matches nothing.
std::vector<std::string> WhyUnselected(std::span<const Candidate> candidates,
                                       const Selection& selection);
/// The same, but it also throws if no device is left, unless `HostWillDo`.
std::vector<std::string> Select(std::span<const Candidate> candidates, const Selection& selection);

/// Whether the host may run C++ variants where no OpenCL device stands for it.
bool SelectsHost(const Selection& selection);
/// Whether that is enough, with no OpenCL device at all.
bool HostWillDo(const Selection& selection);

/// Reads indices separated by colons or commas. `origin` names the text in the error.
std::vector<size_t> ParseEmbargo(std::string_view text, std::string_view origin);

}  // namespace clutil::detail
