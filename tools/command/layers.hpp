#pragma once

// Putting one of our OpenCL layers between a program and its drivers.

#include <filesystem>
#include <string>
#include <string_view>

namespace clutil::tools {

enum class LayerPlace { kLowest, kHighest };

/// The value for `OPENCL_LAYERS`: what it has now, with this layer once. Throws if that is missing.
std::string LayersWith(const std::filesystem::path& layer, LayerPlace place);

/// Throws the error for a loader that has passed the layer over.
[[noreturn]] void RefuseLoader(std::string_view purpose);

}  // namespace clutil::tools
