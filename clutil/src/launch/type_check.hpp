#pragma once

#include <span>
#include <string>
#include <string_view>

#include "clutil/argument.hpp"
#include "devices/src/signature.hpp"

namespace clutil::detail {

/// As OpenCL C would name it.
std::string NameOf(const DataType& type);
/// Whether the bytes of the one make sense as the other.
bool SuitsValue(const DataType& host, const DataType& device);

/// Throws `Error` unless the arguments suit the kernel's parameters in number, kind and type.
void CheckTypes(const Signature& kernel, std::span<const Argument> arguments);

/// Throws an `Error` that names the kernel and the parameter before the problem.
[[noreturn]] void RejectArgument(const Signature& kernel, size_t index, std::string_view problem);

}  // namespace clutil::detail
