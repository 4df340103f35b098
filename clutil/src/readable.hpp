#pragma once

// Quantities and names as people read them, in any locale.

#include <cstdint>
#include <string>
#include <string_view>

#include "clutil/report.hpp"

namespace clutil::detail {

std::string CountText(uint64_t count);
std::string TimeText(Seconds time);
std::string BytesText(uint64_t bytes);
/// The variant and the tuning; empty if there is neither.
std::string WayText(const DeviceReport& device);

/// Control characters become spaces, so that a name cannot move the cursor or break a line.
std::string Printable(std::string_view text);

}  // namespace clutil::detail
