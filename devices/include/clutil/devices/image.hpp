#pragma once

#include <array>
#include <cstddef>

#include "clutil/devices/device.hpp"
#include "clutil/devices/handle.hpp"

namespace clutil {

/// An image on one device. Copies share it.
class Image {
 public:
  /// Width, height and depth in pixels. The dimensions that an image lacks are 0.
  using Extent = std::array<size_t, 3>;

  /// Allocates an image of 1 to 3 dimensions and, if given, fills it from tightly packed `pixels`.
  Image(const Device& device, cl_image_format format, Extent extent, const void* pixels = nullptr);
  /// Shares an existing image; the caller keeps its own reference.
  explicit Image(cl_mem image);

  cl_mem get() const { return handle_.get(); }
  Extent extent() const;
  /// The size of all its pixels, tightly packed.
  size_t bytes() const;

 private:
  Handle<cl_mem> handle_;
};

/// How a kernel reads an image on one device. Copies share it.
class Sampler {
 public:
  Sampler(const Device& device, cl_addressing_mode addressing, cl_filter_mode filter,
          bool normalized_coordinates = false);
  /// Shares an existing sampler; the caller keeps its own reference.
  explicit Sampler(cl_sampler sampler) : handle_(Handle<cl_sampler>::Share(sampler)) {}

  cl_sampler get() const { return handle_.get(); }

 private:
  Handle<cl_sampler> handle_;
};

}  // namespace clutil
