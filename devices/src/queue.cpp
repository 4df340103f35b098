#include "clutil/devices/queue.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "devices/calls.hpp"
#include "devices/device_info.hpp"
#include "devices/event.hpp"
#include "devices/quirks.hpp"

namespace clutil {
namespace {

constexpr size_t kOrigin[3] = {};

void CheckFits(const Buffer& buffer, size_t offset, size_t bytes) {
  const size_t size = buffer.bytes();
  if (offset > size || bytes > size - offset) {
    throw Error(fmt::format("{} bytes at offset {} do not fit a buffer of {}", bytes, offset, size),
                CL_INVALID_VALUE);
  }
}

Image::Extent Region(const Image& image, size_t host_bytes) {
  if (host_bytes != image.bytes()) {
    throw Error(fmt::format("the image holds {} bytes, not {}", image.bytes(), host_bytes),
                CL_INVALID_VALUE);
  }
  Image::Extent region = image.extent();
  std::ranges::replace(region, size_t{0}, size_t{1});
  return region;
}

}  // namespace

Queue::Queue(const Device& device)
    : handle_(detail::Create("create a queue on " + device.info().name, clCreateCommandQueue,
                             device.context(), device.id(),
                             cl_command_queue_properties{CL_QUEUE_PROFILING_ENABLE})) {}

void Queue::Write(const Buffer& to, std::span<const std::byte> from, size_t offset) const {
  CheckFits(to, offset, from.size());
  if (from.empty()) return;
  detail::Check(clEnqueueWriteBuffer(get(), to.get(), CL_TRUE, offset, from.size(), from.data(), 0,
                                     nullptr, nullptr),
                "write a buffer");
  Finish();
}

void Queue::Read(const Buffer& from, std::span<std::byte> to, size_t offset) const {
  CheckFits(from, offset, to.size());
  if (to.empty()) return;
  detail::Check(clEnqueueReadBuffer(get(), from.get(), CL_TRUE, offset, to.size(), to.data(), 0,
                                    nullptr, nullptr),
                "read a buffer");
}

void Queue::Write(const Image& to, std::span<const std::byte> from) const {
  detail::Check(
      clEnqueueWriteImage(get(), to.get(), CL_TRUE, kOrigin, Region(to, from.size()).data(), 0, 0,
                          from.data(), 0, nullptr, nullptr),
      "write an image");
  Finish();
}

void Queue::Read(const Image& from, std::span<std::byte> to) const {
  detail::Check(
      clEnqueueReadImage(get(), from.get(), CL_TRUE, kOrigin, Region(from, to.size()).data(), 0, 0,
                         to.data(), 0, nullptr, nullptr),
      "read an image");
}

void Queue::Finish() const {
  auto* const device = detail::Query<cl_device_id>(clGetCommandQueueInfo, get(), CL_QUEUE_DEVICE);
  detail::Drain(get(), detail::QuirksOf(detail::QueryDevice(device)));
}

}  // namespace clutil
