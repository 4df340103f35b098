#pragma once

// The types of C++ beside those of OpenCL C.

#include <string>

#include "clutil/devices/data_type.hpp"

namespace clutil::detail {

/// As OpenCL C would name it.
std::string NameOf(const DataType& type);
/// Whether the bytes of the one make sense as the other.
bool SuitsValue(const DataType& host, const DataType& device);
/// The same for one lane of each.
bool SameLanes(const DataType& host, const DataType& device);

}  // namespace clutil::detail
