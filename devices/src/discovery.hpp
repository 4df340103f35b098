#pragma once

#include <string>
#include <vector>

#include "clutil/devices/device.hpp"

namespace clutil::detail {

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

}  // namespace clutil::detail
