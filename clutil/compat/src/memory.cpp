#include "clutil/compat/memory.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compat/internals.hpp"
#include "compat/shared_device.hpp"

namespace clutil::compat {

/// What the copies of a `clUtil::Memory` share.
struct Allocation {
  std::shared_ptr<SharedDevice> shared{};
  Handle<cl_mem> handle{};
  size_t bytes = 0;
  size_t pixel_bytes = 0;
  Image::Extent extent{};  ///< With 1 for the dimensions that it lacks.
  Handle<cl_event> last_access{};
};

namespace {

char pinned_marker = 0;

size_t BytesToCopy(const Allocation& memory, const void* host, size_t bytes) {
  if (host == nullptr) throw Error("a transfer was given a null pointer");
  if (bytes <= memory.bytes) return bytes == 0 ? memory.bytes : bytes;
  throw Error(fmt::format("cannot copy {} bytes; the memory object has {}", bytes, memory.bytes));
}

template <class Call, class Pointer>
void CopyBytes(const clUtil::Memory& buffer, std::string_view action, Call call, Pointer host,
               size_t bytes) {
  const Allocation& memory = Internals::Of(buffer);
  bytes = BytesToCopy(memory, host, bytes);
  memory.shared->Enqueue(action, std::array{&buffer}, [&](cl_command_queue queue, auto... events) {
    return call(queue, memory.handle.get(), CL_FALSE, 0, bytes, host, events...);
  });
}

// The first pixels of an image are some whole planes, then whole rows, then part of a row.
template <class Call, class Byte>
void CopyPixels(const clUtil::Memory& image, std::string_view action, Call call, Byte* host,
                size_t bytes) {
  const Allocation& memory = Internals::Of(image);
  bytes = BytesToCopy(memory, host, bytes);
  if (bytes % memory.pixel_bytes != 0) {
    throw Error(fmt::format("cannot copy {} bytes; a pixel has {}", bytes, memory.pixel_bytes));
  }
  Image::Extent origin{};
  for (size_t dimension = origin.size(); dimension-- > 0;) {
    Image::Extent box{1, 1, 1};
    std::copy_n(memory.extent.begin(), dimension, box.begin());
    const size_t each = box[0] * box[1] * memory.pixel_bytes;
    box[dimension] = bytes / each;
    if (box[dimension] == 0) continue;
    memory.shared->Enqueue(action, std::array{&image}, [&](cl_command_queue queue, auto... events) {
      return call(queue, memory.handle.get(), CL_FALSE, origin.data(), box.data(), 0, 0, host,
                  events...);
    });
    origin[dimension] = box[dimension];
    host += box[dimension] * each;
    bytes %= each;
  }
}

// `pixels` is how many of the extent's the program knows of.
Allocation MakeImage(const clUtil::Device& device, cl_image_format format, Image::Extent extent,
                     size_t pixels) {
  if (pixels == 0) throw clUtilException("an image needs at least one pixel in each dimension");
  return Translated([&] {
    const std::shared_ptr<SharedDevice>& shared = Internals::Of(device);
    const Image image(shared->device(), format, extent);
    const auto pixel = detail::Query<size_t>(clGetImageInfo, image.get(), CL_IMAGE_ELEMENT_SIZE);
    extent[2] = std::max<size_t>(extent[2], 1);
    return Allocation{shared, Handle<cl_mem>::Share(image.get()), pixels * pixel, pixel, extent};
  });
}

}  // namespace
}  // namespace clutil::compat

void* const kCLUtilAllocPinnedBuffer = &clutil::compat::pinned_marker;

namespace clUtil {

namespace compat = clutil::compat;
using compat::Internals, compat::Translated;

Memory::Memory() : allocation_(std::make_shared<compat::Allocation>()) {}

cl_mem Memory::getMemHandle() const { return allocation_->handle.get(); }
cl_event Memory::getLastAccess() const { return allocation_->last_access.get(); }

void Memory::setLastAccess(cl_event event) const {
  allocation_->last_access = clutil::Handle<cl_event>::Share(event);
}

Buffer::Buffer(size_t bytes, void* host, const Device& device) {
  const bool pinned = host == kCLUtilAllocPinnedBuffer;
  const int place = pinned ? CL_MEM_ALLOC_HOST_PTR : host != nullptr ? CL_MEM_USE_HOST_PTR : 0;
  Internals::Of(*this) = {Internals::Of(device), Translated([&] {
                            return clutil::detail::Create(
                                fmt::format("make a buffer of {} bytes", bytes), clCreateBuffer,
                                device.getContext(), CL_MEM_READ_WRITE | place, bytes,
                                pinned ? nullptr : host);
                          }),
                          bytes};
}

void Buffer::put(const void* from, size_t bytes) const {
  Translated(
      [&] { compat::CopyBytes(*this, "write a buffer", clEnqueueWriteBuffer, from, bytes); });
}

void Buffer::get(void* to, size_t bytes) const {
  Translated([&] { compat::CopyBytes(*this, "read a buffer", clEnqueueReadBuffer, to, bytes); });
}

void Buffer::put(const Buffer& from) const {
  const compat::Allocation& source = Internals::Of(from);
  const compat::Allocation& target = Internals::Of(*this);
  if (&source == &target) return;
  const size_t bytes = std::min(source.bytes, target.bytes);
  Translated([&] {
    if (source.shared == target.shared) {
      const std::array<const Memory*, 2> both{&from, this};
      target.shared->Enqueue("copy a buffer", both, [&](cl_command_queue queue, auto... events) {
        return clEnqueueCopyBuffer(queue, source.handle.get(), target.handle.get(), 0, 0, bytes,
                                   events...);
      });
      return;
    }
    std::vector<std::byte> passing(bytes);
    from.get(passing.data(), bytes);
    source.shared->Finish();
    put(passing.data(), bytes);
    target.shared->Finish();
  });
}

Image::Image(size_t length, cl_channel_order order, cl_channel_type type, const Device& device) {
  const size_t width = std::max<size_t>(device.getDeviceInfo().Image2DMaxWidth, 1);
  Internals::Of(*this) =
      compat::MakeImage(device, {order, type}, {width, (length - 1) / width + 1, 0}, length);
}

Image::Image(size_t width, size_t height, cl_channel_order order, cl_channel_type type,
             const Device& device) {
  Internals::Of(*this) =
      compat::MakeImage(device, {order, type}, {width, height, 0}, width * height);
}

Image::Image(size_t width, size_t height, size_t depth, cl_channel_order order,
             cl_channel_type type, const Device& device) {
  Internals::Of(*this) =
      compat::MakeImage(device, {order, type}, {width, height, depth}, width * height * depth);
}

void Image::put(const void* from, size_t bytes) const {
  Translated([&] {
    compat::CopyPixels(*this, "write an image", clEnqueueWriteImage, static_cast<const char*>(from),
                       bytes);
  });
}

void Image::get(void* to, size_t bytes) const {
  Translated([&] {
    compat::CopyPixels(*this, "read an image", clEnqueueReadImage, static_cast<char*>(to), bytes);
  });
}

}  // namespace clUtil
