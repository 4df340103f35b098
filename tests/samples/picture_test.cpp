#include "samples/picture.hpp"

#include <png.h>

#include <cstdio>
#include <random>

#include "support/scratch.hpp"

namespace clutil::test {
namespace {

constexpr unsigned kWidth = 13;
constexpr unsigned kHeight = 11;

// Writes random pixels, and returns them as 8-bit RGBA.
std::vector<unsigned> WriteRandom(const std::filesystem::path& path, int type, int depth,
                                  int interlace) {
  std::FILE* const file = std::fopen(path.c_str(), "wb");
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  png_init_io(png, file);
  png_set_IHDR(png, info, kWidth, kHeight, depth, type, interlace, 0, 0);
  const unsigned most = (1U << depth) - 1;
  const auto scaled = [&](unsigned value) { return (value * 255 + most / 2) / most; };
  if (type == PNG_COLOR_TYPE_PALETTE) {
    std::vector<png_color> greys(most + 1);
    for (unsigned i = 0; i <= most; ++i)
      greys[i].red = greys[i].green = greys[i].blue = static_cast<png_byte>(scaled(i));
    png_set_PLTE(png, info, greys.data(), static_cast<int>(greys.size()));
  }
  png_write_info(png, info);
  png_set_packing(png);

  std::mt19937 random(1);
  std::vector<png_byte> bytes;
  const auto next = [&] {
    const auto value = static_cast<unsigned>(random() & most);
    if (depth == 16) bytes.push_back(static_cast<png_byte>(value >> 8));
    bytes.push_back(static_cast<png_byte>(value));
    return scaled(value);
  };
  const bool coloured = type == PNG_COLOR_TYPE_RGB || type == PNG_COLOR_TYPE_RGBA;
  std::vector<unsigned> values;
  for (unsigned i = 0; i < kWidth * kHeight; ++i) {
    for (int c = 0; c < 3; ++c) values.push_back(c == 0 || coloured ? next() : values.back());
    values.push_back((type & PNG_COLOR_MASK_ALPHA) != 0 ? next() : 255);
  }
  std::vector<png_bytep> rows(kHeight);
  for (size_t y = 0; y < kHeight; ++y) rows[y] = &bytes[y * bytes.size() / kHeight];
  png_write_image(png, rows.data());
  png_write_end(png, info);
  png_destroy_write_struct(&png, &info);
  std::fclose(file);
  return values;
}

TEST(PictureTest, EveryKindOfPngGivesItsPixels) {
  const std::vector<std::pair<int, std::vector<int>>> kinds{{PNG_COLOR_TYPE_GRAY, {1, 2, 4, 8, 16}},
                                                            {PNG_COLOR_TYPE_PALETTE, {1, 2, 4, 8}},
                                                            {PNG_COLOR_TYPE_GRAY_ALPHA, {8, 16}},
                                                            {PNG_COLOR_TYPE_RGB, {8, 16}},
                                                            {PNG_COLOR_TYPE_RGBA, {8, 16}}};
  const Folder folder;
  const std::filesystem::path path = folder.path() / "random.png";
  for (const auto& [type, depths] : kinds) {
    for (const int depth : depths) {
      for (const int interlace : {PNG_INTERLACE_NONE, PNG_INTERLACE_ADAM7}) {
        const std::vector<unsigned> expected = WriteRandom(path, type, depth, interlace);
        std::vector<unsigned> found;
        for (const cl_uchar4& pixel : samples::ReadPng(path).pixels)
          found.insert(found.end(), std::begin(pixel.s), std::end(pixel.s));
        EXPECT_EQ(found, expected)
            << "type " << type << ", depth " << depth << ", interlace " << interlace;
      }
    }
  }
}

TEST(PictureTest, AFileThatIsCutShortIsRefusedByName) {
  const Folder folder;
  const std::filesystem::path path = folder.path() / "cut.png";
  WriteRandom(path, PNG_COLOR_TYPE_RGB, 16, PNG_INTERLACE_ADAM7);
  for (const size_t length : {400U, 20U, 0U}) {
    std::filesystem::resize_file(path, length);
    EXPECT_THAT([&] { samples::ReadPng(path); },
                testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("cut.png")));
  }
}

}  // namespace
}  // namespace clutil::test
