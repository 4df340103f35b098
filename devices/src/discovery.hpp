#pragma once

#include <span>
#include <string>
#include <vector>

#include "clutil/devices/device.hpp"

namespace clutil::detail {

/// The name of the only platform that a program sees under `clutil run`.
inline constexpr std::string_view kVirtualPlatform = "clutil";

/// A device of the machine, before any context is made for it.
struct Candidate {
  DeviceInfo info;
  /// Whatever identifies the hardware across platforms: its UUID, its PCI address.
  std::vector<std::string> identities;
  std::string defect;  ///< Why it cannot run kernels, if it cannot.
};

/// Every CPU, GPU and accelerator on every platform, each once, in the drivers' order. Throws if
/// there is none.
std::vector<Candidate> DiscoverDevices();

/// Keeps the first of the candidates that are the same hardware.
std::vector<Candidate> WithoutDuplicates(std::vector<Candidate> candidates);

/// For each, a name of its own by which other processes of the host know it too.
std::vector<std::string> NamesOnHost(std::span<const Candidate> candidates);

}  // namespace clutil::detail
