#pragma once

#include <compare>
#include <cstdint>

namespace clutil::detail {

/// An operation on integers of which the order does not matter, as atomic functions apply it.
struct AtomicOp {
  enum class Kind : uint8_t {
    kNone,
    kAdd,  ///< Subtraction too.
    kAnd,
    kOr,
    kXor,
    kSignedMin,
    kSignedMax,
    kUnsignedMin,
    kUnsignedMax,
  };

  Kind kind = Kind::kNone;
  uint8_t bytes = 0;  ///< 4 or 8.

  explicit operator bool() const { return kind != Kind::kNone; }
  friend auto operator<=>(const AtomicOp&, const AtomicOp&) = default;
};

}  // namespace clutil::detail
