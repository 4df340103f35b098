#include "memory/pages.hpp"

#include <fmt/core.h>
#include <sys/mman.h>

#include <algorithm>

#include "clutil/devices/error.hpp"

namespace clutil::detail {

Pages::Pages(uint64_t bytes, bool sparse)
    : bytes_(std::max<uint64_t>(bytes, 1)),
      first_(mmap(nullptr, bytes_, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | (sparse ? MAP_NORESERVE : 0), -1, 0)) {
  if (first_ == MAP_FAILED) {  // NOLINT(performance-no-int-to-ptr)
    throw Error(fmt::format("the host has no room for an array of {} bytes", bytes),
                CL_OUT_OF_HOST_MEMORY);
  }
}

Pages::~Pages() { munmap(first_, bytes_); }

}  // namespace clutil::detail
