#pragma once

// Quantities and names as people read them, in any locale.

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "clutil/report.hpp"

namespace clutil::detail {

std::string CountText(uint64_t count);
std::string TimeText(Seconds time);
std::string BytesText(uint64_t bytes);
/// As in "[0, 64), [128, 256)", and only the start of a long list.
std::string ListRanges(std::span<const Range> ranges);
/// The variant and the tuning; empty if there is neither.
std::string ConfigText(const DeviceReport& device);

/// Control characters become spaces, so that a name cannot move the cursor or break a line.
std::string Printable(std::string_view text);

}  // namespace clutil::detail
