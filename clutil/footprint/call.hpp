#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "clutil/scheduler/range.hpp"

namespace clutil::detail::footprint {

/// What a summary is evaluated for: one launch, and how its work-items stand for a loop's indices.
struct Call {
  struct Argument {
    std::string_view value;         ///< The bytes of a scalar or struct, if they are known.
    std::optional<uint64_t> bytes;  ///< The size of an array. With 0 it is a null pointer.
  };

  uint32_t work_dim = 1;
  std::array<uint64_t, 3> size{1, 1, 1};  ///< In whole groups.
  std::array<uint64_t, 3> offset{};
  std::array<uint64_t, 3> group{};  ///< Zeros if it may be any.
  std::vector<Argument> arguments;

  uint32_t split = 0;  ///< The dimension that is cut into chunks.
  Range loop;          ///< The loop's indices in it.
  uint64_t tile = 1;   ///< Those that one global id stands for.
  Range running;       ///< The indices to consider: all, or whole groups of them.
};

}  // namespace clutil::detail::footprint
