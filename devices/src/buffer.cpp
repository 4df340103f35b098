#include "clutil/devices/buffer.hpp"

#include <fmt/core.h>

#include "devices/calls.hpp"

namespace clutil {

Buffer::Buffer(const Device& device, size_t bytes, const void* contents)
    : handle_(
          detail::Create(fmt::format("allocate a buffer of {} bytes on {}, which allows 1 to {}",
                                     bytes, device.info().name, device.info().max_buffer_bytes),
                         clCreateBuffer, device.context(),
                         cl_mem_flags{contents ? CL_MEM_COPY_HOST_PTR : 0U} | CL_MEM_READ_WRITE,
                         bytes, const_cast<void*>(contents))) {}

Buffer::Buffer(cl_mem buffer) : handle_(Handle<cl_mem>::Share(buffer)) {
  if (detail::Query<cl_mem_object_type>(clGetMemObjectInfo, buffer, CL_MEM_TYPE) !=
      CL_MEM_OBJECT_BUFFER) {
    throw Error("this cl_mem is an image; hold it in an Image", CL_INVALID_MEM_OBJECT);
  }
}

size_t Buffer::bytes() const {
  return detail::Query<size_t>(clGetMemObjectInfo, get(), CL_MEM_SIZE);
}

}  // namespace clutil
