#pragma once

#include <cstdint>
#include <string>

#include "launch/launch.hpp"

namespace clutil::detail {

/// The size of the widest OpenCL type. A slice keeps its place within such a unit, so that a kernel
/// which casts its pointer finds it aligned as in a buffer of the whole array.
inline constexpr uint64_t kBufferAlignment = 128;

/// Why a device cannot run an OpenCL variant, with the remedy; empty if it can.
std::string WhyUnfit(const Launch& launch, const Target& target, size_t device);

/// The bytes of an array that a buffer must span for a kernel to reach `slice`.
Range BufferSpan(const SlicedArray& array, Range slice, const Target& target);

/// The largest buffer that a device takes for a parameter.
uint64_t LargestBuffer(const Parameter& parameter, const DeviceInfo& device);

}  // namespace clutil::detail
