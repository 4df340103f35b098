#pragma once

// Quantities as people read them, in any locale.

#include <cstdint>
#include <string>

#include "clutil/scheduler/chunk_record.hpp"

namespace clutil::detail {

std::string CountText(uint64_t count);
std::string TimeText(Seconds time);
std::string BytesText(uint64_t bytes);

}  // namespace clutil::detail
