#pragma once

#include <cstdint>
#include <string>

#include "clutil/src/launch/launch.hpp"

namespace clutil::detail {

/// Why a device cannot run the launch, with the remedy; empty if it can.
std::string WhyUnfit(const Launch& launch, size_t device);

/// The bytes of an array that a buffer must span for a kernel to reach `slice`.
Range BufferSpan(const SlicedArray& array, Range slice, const Launch::Target& target);

/// The largest buffer that a device takes for a parameter.
uint64_t LargestBuffer(const Parameter& parameter, const DeviceInfo& device);

}  // namespace clutil::detail
