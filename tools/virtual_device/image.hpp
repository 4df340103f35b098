#pragma once

#include <memory>
#include <string>

#include "virtual_device/memory.hpp"

namespace virtual_device {

/// Its pixels are in its storage like a buffer's bytes. Only for a kernel is a real image made.
/// The images of an array count as one more dimension.
struct Image : Memory {
  /// Refuses a box of pixels that does not lie within it.
  Region RegionOf(const size_t* corner, const size_t* count) const;
  /// The same box in the program's memory, with the pitches that its commands take.
  Region OnHost(const Region& box, size_t row_pitch, size_t slice_pitch) const;
  /// Those of the image itself, as the program is told them.
  std::pair<size_t, size_t> Pitches() const;

  /// With the current pixels. Needs the storage's lock.
  std::shared_ptr<const RealImage> MakeReal();
  /// The bytes of a pixel of this colour, which is four floats or integers.
  std::string PixelOf(const void* colour) const;

  cl_image_format format{};
  cl_image_desc shape{};  ///< With zeros for what its type lacks, for pitches and for the buffer.
  size_t pixel_bytes = 0;
  std::array<size_t, 3> pixels{};
  Region all;

 private:
  std::weak_ptr<const RealImage> real_;
};

}  // namespace virtual_device
