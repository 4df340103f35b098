#pragma once

#include <optional>

#include "footprint/evaluator.hpp"
#include "footprint/pattern.hpp"

namespace clutil::detail::footprint {

/// A pattern that holds all that a case touches of an array of so many bytes; nothing if none.
std::optional<AccessPattern> Project(const Evaluator::Case& one, Range loop, uint64_t array_bytes);

}  // namespace clutil::detail::footprint
