#include "virtual_device/entry.hpp"

#include <cstdio>
#include <cstring>
#include <new>

#include "clutil/devices/error.hpp"

namespace virtual_device {

Refusal RefusalOfException() noexcept try { throw; } catch (const Refusal& refusal) {
  return refusal;
} catch (const std::bad_alloc&) {
  return Refusal(CL_OUT_OF_HOST_MEMORY);
} catch (const std::exception& cause) {
  std::fprintf(stderr, "clutil: %s\n", cause.what());
  const auto* const error = dynamic_cast<const clutil::Error*>(&cause);
  return Refusal(error && error->status() != CL_SUCCESS ? error->status() : CL_OUT_OF_RESOURCES);
}

void Reply::Bytes(const void* answer, size_t bytes) const {
  Require(value == nullptr || capacity >= bytes, CL_INVALID_VALUE);
  if (value != nullptr && bytes > 0) std::memcpy(value, answer, bytes);
  if (size != nullptr) *size = bytes;
}

}  // namespace virtual_device
