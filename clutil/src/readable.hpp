#pragma once

// Quantities and names as people read them, in any locale.

#include <cstdint>
#include <string>
#include <string_view>

#include "clutil/scheduler/chunk_record.hpp"

namespace clutil::detail {

std::string CountText(uint64_t count);
std::string TimeText(Seconds time);
std::string BytesText(uint64_t bytes);

/// Control characters become spaces, so that a name cannot move the cursor or break a line.
std::string Printable(std::string_view text);

}  // namespace clutil::detail
