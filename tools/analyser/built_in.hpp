#pragma once

// What OpenCL C's built-in functions compute.

#include <functional>
#include <optional>
#include <string_view>

#include "analyser/expressions.hpp"

namespace clutil::analyser {

/// The function that an instruction calls.
struct Callee {
  /// Throws `NotUnderstood` for a function of the program, which could not be inlined.
  explicit Callee(Value call);

  /// Whether its first parameter, or that's lanes, are signed integers.
  bool TakesSigned() const;
  /// Of what its first parameter points to; 0 if that is not known.
  uint64_t PointeeBytes() const;
  /// What an atomic function does to an integer, if the order of its calls does not matter.
  detail::AtomicOp Reduction() const;

  std::string_view name;        ///< As in the source. Empty for assembly.
  std::string_view parameters;  ///< As mangled. Empty unless it is overloaded, as built-ins are.
};

/// The integer that a call gives, from those of its arguments. Nothing if that is not understood.
std::optional<NodeId> ResultOf(const Callee& callee, unsigned bits,
                               const std::function<std::optional<NodeId>(unsigned)>& argument,
                               Expressions& expressions);

}  // namespace clutil::analyser
