#include "picture.hpp"

#include <png.h>

#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>

namespace samples {
namespace {

constexpr uint64_t kMostPixels = uint64_t{1} << 28;

[[noreturn]] void Refuse(const char* verb, const std::filesystem::path& path, const char* cause) {
  throw std::runtime_error(std::string("cannot ") + verb + " \"" + path.string() +
                           "\" as a PNG: " + cause);
}

// libpng's simplified reader would be shorter, but it misreads 16-bit files that are interlaced.
class PngReader {
 public:
  explicit PngReader(const std::filesystem::path& path)
      : path_(path), file_(std::fopen(path.c_str(), "rb")) {
    if (!file_) Refuse("read", path, std::strerror(errno));
    png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, OnError,
                                  [](png_structp, png_const_charp) {});
    info_ = png_create_info_struct(png_);
    if (info_ != nullptr) return;
    png_destroy_read_struct(&png_, nullptr, nullptr);
    throw std::bad_alloc();
  }
  PngReader(const PngReader&) = delete;
  PngReader& operator=(const PngReader&) = delete;
  ~PngReader() { png_destroy_read_struct(&png_, &info_, nullptr); }

  Picture Read() {
    Try([&] {
      png_init_io(png_, file_.get());
      png_read_info(png_, info_);
    });
    Picture picture(png_get_image_width(png_, info_), png_get_image_height(png_, info_));
    Try([&] {
      // A file that states no gamma is sRGB, as viewers assume.
      png_set_alpha_mode(png_, PNG_ALPHA_PNG, PNG_DEFAULT_sRGB);
      png_set_expand(png_);
      png_set_scale_16(png_);
      png_set_gray_to_rgb(png_);
      png_set_add_alpha(png_, 0xFFFF, PNG_FILLER_AFTER);
      const int passes = png_set_interlace_handling(png_);
      png_read_update_info(png_, info_);
      const auto width = static_cast<size_t>(picture.width);
      for (int pass = 0; pass < passes; ++pass) {
        for (size_t at = 0; at < picture.pixels.size(); at += width)
          png_read_row(png_, reinterpret_cast<png_bytep>(&picture.pixels[at]), nullptr);
      }
    });
    return picture;
  }

 private:
  struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };

  static void OnError(png_structp png, png_const_charp message) {
    auto& kept = static_cast<PngReader*>(png_get_error_ptr(png))->message_;
    std::snprintf(kept.data(), kept.size(), "%s", message);
    png_longjmp(png, 1);
  }

  // An error jumps out of `calls`, so they must hold nothing that has a destructor.
  template <class Calls>
  void Try(const Calls& calls) {
    if (setjmp(png_jmpbuf(png_)) != 0) Refuse("read", path_, message_.data());
    calls();
  }

  std::filesystem::path path_;
  std::unique_ptr<std::FILE, Close> file_;
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
  std::array<char, 256> message_{};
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

Picture ReadPng(const std::filesystem::path& path) { return PngReader(path).Read(); }

void WritePng(const std::filesystem::path& path, const Picture& picture) {
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = static_cast<png_uint_32>(picture.width);
  image.height = static_cast<png_uint_32>(picture.height);
  image.format = PNG_FORMAT_RGBA;
  if (png_image_write_to_file(&image, path.c_str(), 0, picture.pixels.data(), 0, nullptr) == 0)
    Refuse("write", path, image.message);
}

}  // namespace samples
