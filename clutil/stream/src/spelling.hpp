#pragma once

// Types, values and the user's names in OpenCL C.

#include <string>
#include <string_view>

#include "clutil/stream/filter.hpp"

namespace clutil::detail::stream {

std::string TypeName(const DataType& type);
/// A name for the same type that no macro of the user's can change.
std::string TypeAlias(const DataType& type);
/// An initialiser with exactly the variable's values.
std::string Initialiser(const FilterVariable& variable);
/// The name itself if it is an identifier, and otherwise something like it.
std::string Identifier(std::string_view name);
/// The user's source, which compiler messages will place in `file`.
std::string Located(std::string_view source, std::string_view file);

}  // namespace clutil::detail::stream
