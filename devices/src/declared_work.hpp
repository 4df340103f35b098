#pragma once

// An OpenCL extension by which a generated kernel's launch says what work it stands for, so that a
// device which models its timing can charge for that. It uses arguments at indices that no kernel
// has.

#include <cstdint>

namespace clutil::detail {

inline constexpr const char* kDeclaredWorkExtension = "cl_clutil_declared_work";

/// Which items the kernel's launches stand for.
inline constexpr uint32_t kDeclaredItemsIndex = 0x7E570002;
struct DeclaredItems {
  uint64_t first = 0;
  uint64_t count = 0;
};

/// An array of these: an item costs the sum of so many items of each named kernel or filter.
inline constexpr uint32_t kDeclaredCostsIndex = 0x7E570003;
struct DeclaredCost {
  const char* name = nullptr;
  double items = 0;
};

}  // namespace clutil::detail
