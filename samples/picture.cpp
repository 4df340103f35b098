#include "picture.hpp"

#include <png.h>

#include <stdexcept>
#include <string>

namespace samples {
namespace {

constexpr uint64_t kMostPixels = uint64_t{1} << 28;

class Png {
 public:
  Png() { image.version = PNG_IMAGE_VERSION; }
  Png(const Png&) = delete;
  Png& operator=(const Png&) = delete;
  ~Png() { png_image_free(&image); }

  void Check(int succeeded, const char* verb, const std::filesystem::path& path) const {
    if (succeeded != 0) return;
    throw std::runtime_error(std::string("cannot ") + verb + " \"" + path.string() +
                             "\" as a PNG: " + image.message);
  }

  png_image image{};
};

}  // namespace

Picture::Picture(uint64_t columns, uint64_t rows)
    : width(static_cast<int>(columns)), height(static_cast<int>(rows)) {
  if (columns * rows > kMostPixels) {
    throw std::length_error("a picture may have at most " + std::to_string(kMostPixels) +
                            " pixels, not " + std::to_string(columns * rows));
  }
  pixels.resize(columns * rows);
}

Picture ReadPng(const std::filesystem::path& path) {
  Png png;
  png.Check(png_image_begin_read_from_file(&png.image, path.c_str()), "read", path);
  png.image.format = PNG_FORMAT_RGBA;
  png.image.flags |= PNG_IMAGE_FLAG_16BIT_sRGB;  // as viewers assume; libpng would assume linear
  Picture picture(png.image.width, png.image.height);
  png.Check(png_image_finish_read(&png.image, nullptr, picture.pixels.data(), 0, nullptr), "read",
            path);
  return picture;
}

void WritePng(const std::filesystem::path& path, const Picture& picture) {
  Png png;
  png.image.width = static_cast<png_uint_32>(picture.width);
  png.image.height = static_cast<png_uint_32>(picture.height);
  png.image.format = PNG_FORMAT_RGBA;
  png.Check(png_image_write_to_file(&png.image, path.c_str(), 0, picture.pixels.data(), 0, nullptr),
            "write", path);
}

}  // namespace samples
