#include "virtual_device/image.hpp"

#include <algorithm>

#include "devices/calls.hpp"
#include "scheduler/rounding.hpp"
#include "virtual_device/device.hpp"
#include "virtual_device/machine.hpp"

namespace virtual_device {
namespace {

struct Dimension {
  size_t cl_image_desc::*size;
  cl_device_info limit;
};

// Empty for what is no type of image.
std::vector<Dimension> DimensionsOf(cl_mem_object_type type) {
  constexpr Dimension kWidth{&cl_image_desc::image_width, CL_DEVICE_IMAGE2D_MAX_WIDTH};
  constexpr Dimension kHeight{&cl_image_desc::image_height, CL_DEVICE_IMAGE2D_MAX_HEIGHT};
  constexpr Dimension kArray{&cl_image_desc::image_array_size, CL_DEVICE_IMAGE_MAX_ARRAY_SIZE};
  switch (type) {
    case CL_MEM_OBJECT_IMAGE1D:
      return {kWidth};
    case CL_MEM_OBJECT_IMAGE1D_BUFFER:
      return {{kWidth.size, CL_DEVICE_IMAGE_MAX_BUFFER_SIZE}};
    case CL_MEM_OBJECT_IMAGE1D_ARRAY:
      return {kWidth, kArray};
    case CL_MEM_OBJECT_IMAGE2D:
      return {kWidth, kHeight};
    case CL_MEM_OBJECT_IMAGE2D_ARRAY:
      return {kWidth, kHeight, kArray};
    case CL_MEM_OBJECT_IMAGE3D:
      return {{kWidth.size, CL_DEVICE_IMAGE3D_MAX_WIDTH},
              {kHeight.size, CL_DEVICE_IMAGE3D_MAX_HEIGHT},
              {&cl_image_desc::image_depth, CL_DEVICE_IMAGE3D_MAX_DEPTH}};
    default:
      return {};
  }
}

// The driver judges the format, and knows the size of a pixel.
clutil::Handle<cl_mem> OnePixel(cl_mem_flags flags, const cl_image_format& format) {
  const cl_image_desc shape{
      .image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 1, .image_height = 1};
  cl_int status = CL_SUCCESS;
  auto image = clutil::Handle<cl_mem>::Adopt(clCreateImage(Machine::Get().ImageDevice().context(),
                                                           flags & kAccessFlags, &format, &shape,
                                                           nullptr, &status));
  Require(status == CL_SUCCESS, status);
  return image;
}

void SetShape(Image& image, const cl_image_desc* given) {
  Require(given != nullptr && given->num_mip_levels == 0 && given->num_samples == 0 &&
              (given->buffer != nullptr) == (given->image_type == CL_MEM_OBJECT_IMAGE1D_BUFFER),
          CL_INVALID_IMAGE_DESCRIPTOR);
  image.type = image.shape.image_type = given->image_type;
  const std::vector<Dimension> dimensions = DimensionsOf(image.type);
  Require(!dimensions.empty(), CL_INVALID_IMAGE_DESCRIPTOR);
  image.pixels = {1, 1, 1};
  for (size_t d = 0; d < dimensions.size(); ++d) {
    image.pixels[d] = image.shape.*dimensions[d].size = given->*dimensions[d].size;
    Require(image.pixels[d] > 0, CL_INVALID_IMAGE_DESCRIPTOR);
    Require(image.pixels[d] <= DeviceLimit(dimensions[d].limit), CL_INVALID_IMAGE_SIZE);
  }
  try {
    const Region::Triple size{image.pixels[0] * image.pixel_bytes, image.pixels[1],
                              image.pixels[2]};
    image.all = image.OnHost({.size = size}, given->image_row_pitch, given->image_slice_pitch);
    Require(image.all.row_pitch % image.pixel_bytes == 0, CL_INVALID_VALUE);
  } catch (const Refusal&) {
    throw Refusal(CL_INVALID_IMAGE_DESCRIPTOR);
  }
}

cl_mem CreateImage(const Valid<Context>& context, cl_mem_flags flags, const cl_image_format* format,
                   const cl_image_desc* shape, void* pointer) {
  RequireMemoryFlags(flags);
  Require(format != nullptr, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR);
  const auto image = std::make_shared<Image>();
  image->context = context;
  image->format = *format;
  image->pixel_bytes =
      detail::Query<size_t>(clGetImageInfo, OnePixel(flags, *format).get(), CL_IMAGE_ELEMENT_SIZE);
  SetShape(*image, shape);
  Require(pointer != nullptr || image->all.dense(), CL_INVALID_IMAGE_DESCRIPTOR);
  const uint64_t bytes = image->all.hull().end;
  Require(bytes <= DeviceLimit(CL_DEVICE_MAX_MEM_ALLOC_SIZE), CL_MEM_OBJECT_ALLOCATION_FAILURE);
  if (shape->buffer == nullptr) {
    image->Allocate(flags, bytes, pointer);
  } else {
    const Valid<Memory> buffer(shape->buffer, CL_INVALID_IMAGE_DESCRIPTOR);
    Require(
        buffer->type == CL_MEM_OBJECT_BUFFER && buffer->context == context && bytes <= buffer->size,
        CL_INVALID_IMAGE_DESCRIPTOR);
    Require(pointer == nullptr, CL_INVALID_HOST_PTR);
    image->ShareWith(buffer, flags, {0, bytes});
  }
  return image->Publish();
}

// OpenCL 1.1 has another status for a bad shape.
cl_mem CreateOldImage(const Valid<Context>& context, cl_mem_flags flags,
                      const cl_image_format* format, const cl_image_desc& shape,
                      void* pointer) try {
  return CreateImage(context, flags, format, &shape, pointer);
} catch (const Refusal& refusal) {
  throw Refusal(refusal.status == CL_INVALID_IMAGE_DESCRIPTOR ? CL_INVALID_IMAGE_SIZE
                                                              : refusal.status);
}

cl_mem CreateImage2D(const Valid<Context>& context, cl_mem_flags flags,
                     const cl_image_format* format, size_t width, size_t height, size_t row_pitch,
                     void* pointer) {
  return CreateOldImage(context, flags, format,
                        {CL_MEM_OBJECT_IMAGE2D, width, height, 0, 0, row_pitch}, pointer);
}

cl_mem CreateImage3D(const Valid<Context>& context, cl_mem_flags flags,
                     const cl_image_format* format, size_t width, size_t height, size_t depth,
                     size_t row_pitch, size_t slice_pitch, void* pointer) {
  return CreateOldImage(context, flags, format,
                        {CL_MEM_OBJECT_IMAGE3D, width, height, depth, 0, row_pitch, slice_pitch},
                        pointer);
}

void GetSupportedFormats(const Valid<Context>& /*context*/, cl_mem_flags flags,
                         cl_mem_object_type type, cl_uint capacity, cl_image_format* list,
                         cl_uint* count) {
  RequireMemoryFlags(flags);
  Require(!DimensionsOf(type).empty() && (capacity > 0 || list == nullptr), CL_INVALID_VALUE);
  if (count != nullptr) *count = 0;
  if (!Machine::Get().image_member()) return;
  const cl_int status = clGetSupportedImageFormats(Machine::Get().ImageDevice().context(), flags,
                                                   type, capacity, list, count);
  Require(status == CL_SUCCESS, status);
}

void GetImageInfo(const Valid<Image>& image, cl_image_info name, Reply reply) {
  switch (name) {
    case CL_IMAGE_FORMAT:
      return reply(image->format);
    case CL_IMAGE_ELEMENT_SIZE:
      return reply(image->pixel_bytes);
    case CL_IMAGE_ROW_PITCH:
      return reply(image->Pitches().first);
    case CL_IMAGE_SLICE_PITCH:
      return reply(image->Pitches().second);
    case CL_IMAGE_WIDTH:
      return reply(image->shape.image_width);
    case CL_IMAGE_HEIGHT:
      return reply(image->shape.image_height);
    case CL_IMAGE_DEPTH:
      return reply(image->shape.image_depth);
    case CL_IMAGE_ARRAY_SIZE:
      return reply(image->shape.image_array_size);
    case CL_IMAGE_BUFFER:
      return reply(image->parent ? image->parent->handle() : nullptr);
    case CL_IMAGE_NUM_MIP_LEVELS:
    case CL_IMAGE_NUM_SAMPLES:
      return reply(cl_uint{0});
    default:
      throw Refusal(CL_INVALID_VALUE);
  }
}

}  // namespace

Region Image::RegionOf(const size_t* corner, const size_t* count) const {
  Region::Triple first = Region::TripleAt(corner);
  Region::Triple extent = Region::TripleAt(count);
  for (size_t d = 0; d < 3; ++d)
    Require(detail::SaturatedSum(first[d], extent[d]) <= pixels[d], CL_INVALID_VALUE);
  first[0] *= pixel_bytes;
  extent[0] *= pixel_bytes;
  return Region::Box(first, extent, all.row_pitch, all.slice_pitch);
}

// The slices of an array of lines are our rows.
Region Image::OnHost(const Region& box, size_t row_pitch, size_t slice_pitch) const {
  if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY)
    return Region::Box({}, box.size, slice_pitch != 0 ? slice_pitch : row_pitch);
  return Region::Box({}, box.size, row_pitch, DimensionsOf(type).size() == 3 ? slice_pitch : 0);
}

std::pair<size_t, size_t> Image::Pitches() const {
  if (type == CL_MEM_OBJECT_IMAGE1D_ARRAY) return {all.row_pitch, all.row_pitch};
  return {all.row_pitch, DimensionsOf(type).size() == 3 ? all.slice_pitch : 0};
}

std::shared_ptr<const RealImage> Image::MakeReal() {
  std::shared_ptr<const RealImage> real = real_.lock();
  if (real && storage->IsCurrent(*real)) return real;
  const Region region = InStorage(all);
  std::vector<std::byte> packed(region.bytes());
  CopyRegion(storage->Lend(region, Mode::kIn), region, packed.data(), Region::Box({}, region.size));

  cl_context in = Machine::Get().ImageDevice().context();
  const cl_mem_flags filled = (flags & kAccessFlags) | CL_MEM_COPY_HOST_PTR;
  cl_image_desc own = shape;
  clutil::Handle<cl_mem> buffer;
  if (parent) {
    buffer =
        detail::Create("copy an image", clCreateBuffer, in, filled, packed.size(), packed.data());
    own.buffer = buffer.get();
  }
  real_ = real = std::make_shared<const RealImage>(
      RealImage{detail::Create("copy an image", clCreateImage, in, parent ? 0 : filled, &format,
                               &own, parent ? nullptr : packed.data()),
                region, pixels, buffer});
  return real;
}

std::string Image::PixelOf(const void* colour) const {
  const clutil::Image one(OnePixel(flags, format).get());
  const clutil::Queue& queue = Machine::Get().image_queue();
  const std::array<size_t, 3> corner{};
  const std::array<size_t, 3> count{1, 1, 1};
  detail::Check(clEnqueueFillImage(queue.get(), one.get(), colour, corner.data(), count.data(), 0,
                                   nullptr, nullptr),
                "convert a colour");
  std::string pixel(pixel_bytes, '\0');
  queue.Read(one, std::as_writable_bytes(std::span(pixel)));
  return pixel;
}

void InstallImages(cl_icd_dispatch& table) {
  table.clCreateImage = Entry<CreateImage>();
  table.clCreateImage2D = Entry<CreateImage2D>();
  table.clCreateImage3D = Entry<CreateImage3D>();
  table.clGetSupportedImageFormats = Entry<GetSupportedFormats>();
  table.clGetImageInfo = Entry<GetImageInfo>();
}

}  // namespace virtual_device
