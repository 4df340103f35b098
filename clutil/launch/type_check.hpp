#pragma once

#include <span>
#include <string>
#include <string_view>

#include "clutil/argument.hpp"
#include "devices/signature.hpp"
#include "program/types.hpp"

namespace clutil::detail {

/// Throws `Error` unless the arguments suit the kernel's parameters in number, kind and type.
void CheckTypes(const Signature& kernel, std::span<const Argument> arguments);

/// Names the kernel and the parameter before the problem.
std::string ArgumentText(const Signature& kernel, size_t index, std::string_view problem);
/// Throws that as an `Error`.
[[noreturn]] void RejectArgument(const Signature& kernel, size_t index, std::string_view problem);

}  // namespace clutil::detail
