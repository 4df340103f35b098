#include "clutil/devices/image.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "devices/calls.hpp"

namespace clutil {
namespace {

// Drivers answer an image that is too large with various codes, and none says what would fit.
void RequireFit(const Device& device, const Image::Extent& extent) {
  const auto most = [&](cl_device_info name) {
    return detail::Query<size_t>(clGetDeviceInfo, device.id(), name);
  };
  std::vector<size_t> limits{most(CL_DEVICE_IMAGE2D_MAX_WIDTH)};
  if (extent[2] > 0) {
    limits = {most(CL_DEVICE_IMAGE3D_MAX_WIDTH), most(CL_DEVICE_IMAGE3D_MAX_HEIGHT),
              most(CL_DEVICE_IMAGE3D_MAX_DEPTH)};
  } else if (extent[1] > 0) {
    limits.push_back(most(CL_DEVICE_IMAGE2D_MAX_HEIGHT));
  }
  constexpr std::array kExcesses{"wide", "high", "deep"};
  for (size_t i = 0; i < limits.size(); ++i) {
    if (extent[i] <= limits[i]) continue;
    throw Error(
        fmt::format("an image of {} pixels is too {} for {}, which takes at most {}; cut it "
                    "into tiles, or use a buffer",
                    fmt::join(extent.data(), extent.data() + limits.size(), "x"), kExcesses[i],
                    device.info().name, fmt::join(limits, "x")),
        CL_INVALID_IMAGE_SIZE);
  }
}

}  // namespace

Image::Image(const Device& device, cl_image_format format, Extent extent, const void* pixels) {
  const auto [width, height, depth] = extent;
  if (!device.info().has_images) throw Error(device.info().name + " does not support images");
  RequireFit(device, extent);
  cl_image_desc description{};
  description.image_type = depth > 0    ? CL_MEM_OBJECT_IMAGE3D
                           : height > 0 ? CL_MEM_OBJECT_IMAGE2D
                                        : CL_MEM_OBJECT_IMAGE1D;
  description.image_width = width;
  description.image_height = height;
  description.image_depth = depth;
  handle_ = detail::Create(
      fmt::format("allocate a {}x{}x{} image on {}", width, height, depth, device.info().name),
      clCreateImage, device.context(),
      cl_mem_flags{pixels ? CL_MEM_COPY_HOST_PTR : 0U} | CL_MEM_READ_WRITE, &format, &description,
      const_cast<void*>(pixels));
}

Image::Image(cl_mem image) : handle_(Handle<cl_mem>::Share(image)) {
  const auto type = detail::Query<cl_mem_object_type>(clGetMemObjectInfo, image, CL_MEM_TYPE);
  if (type == CL_MEM_OBJECT_BUFFER) {
    throw Error("this cl_mem is a buffer; hold it in a Buffer", CL_INVALID_MEM_OBJECT);
  }
}

Image::Extent Image::extent() const {
  const auto ask = [&](cl_image_info name) {
    return detail::Query<size_t>(clGetImageInfo, get(), name);
  };
  // An array of images counts its layers in the first dimension that its pixels leave unused.
  Extent extent{ask(CL_IMAGE_WIDTH), ask(CL_IMAGE_HEIGHT), ask(CL_IMAGE_DEPTH)};
  if (extent[2] == 0) extent[extent[1] == 0 ? 1 : 2] = ask(CL_IMAGE_ARRAY_SIZE);
  return extent;
}

size_t Image::bytes() const {
  auto total = detail::Query<size_t>(clGetImageInfo, get(), CL_IMAGE_ELEMENT_SIZE);
  for (size_t pixels : extent()) total *= std::max<size_t>(pixels, 1);
  return total;
}

Sampler::Sampler(const Device& device, cl_addressing_mode addressing, cl_filter_mode filter,
                 bool normalized_coordinates)
    : handle_(detail::Create("create a sampler on " + device.info().name, clCreateSampler,
                             device.context(), cl_bool{normalized_coordinates}, addressing,
                             filter)) {}

}  // namespace clutil
