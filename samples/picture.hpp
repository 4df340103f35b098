#pragma once

#include <clutil/clutil.hpp>
#include <cstdint>
#include <filesystem>
#include <vector>

namespace samples {

/// Rows of red, green, blue and alpha, from the top.
struct Picture {
  /// Throws for more than 2^28 pixels.
  Picture(uint64_t columns, uint64_t rows);

  int width;
  int height;
  std::vector<cl_uchar4> pixels;

  clutil::Loop loop() const {
    return {static_cast<uint64_t>(width), static_cast<uint64_t>(height)};
  }
};

/// Reads a PNG of any colour type and depth, interlaced or not.
Picture ReadPng(const std::filesystem::path& path);
void WritePng(const std::filesystem::path& path, const Picture& picture);

}  // namespace samples
