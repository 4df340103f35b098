#include "command/layers.hpp"

#include <fmt/format.h>

#include <boost/algorithm/string/split.hpp>
#include <cstdlib>
#include <vector>

#include "clutil/devices/error.hpp"

namespace clutil::tools {

// The first in the list is the nearest to the drivers.
std::string LayersWith(const std::filesystem::path& layer, LayerPlace place) {
  if (!std::filesystem::exists(layer) || layer.native().find(':') != std::string::npos) {
    throw Error(
        fmt::format("the layer \"{}\" is missing, or has a colon in its path", layer.string()));
  }
  const char* const given = std::getenv("OPENCL_LAYERS");
  std::vector<std::string> layers;
  boost::split(layers, std::string(given != nullptr ? given : ""), [](char c) { return c == ':'; });
  std::erase_if(layers, [&](const std::filesystem::path& other) {
    return other.empty() || other.filename() == layer.filename();
  });
  layers.insert(place == LayerPlace::kLowest ? layers.begin() : layers.end(), layer);
  return fmt::to_string(fmt::join(layers, ":"));
}

void RefuseLoader(std::string_view purpose) {
  throw Error(
      fmt::format("this OpenCL loader does not load layers; {} needs ocl-icd 2.3 or later "
                  "(apt install ocl-icd-libopencl1), ahead of any vendor's libOpenCL.so",
                  purpose));
}

}  // namespace clutil::tools
