#pragma once

#include <span>
#include <string_view>

#include "clutil/argument.hpp"
#include "devices/src/signature.hpp"

namespace clutil::detail {

/// Throws `Error` unless the arguments suit the kernel's parameters in number, kind and type.
void CheckTypes(const Signature& kernel, std::span<const Argument> arguments);

/// Throws an `Error` that names the kernel and the parameter before the problem.
[[noreturn]] void RejectArgument(const Signature& kernel, size_t index, std::string_view problem);

}  // namespace clutil::detail
