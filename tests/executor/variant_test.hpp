#pragma once

#include "support/loop_test.hpp"

namespace clutil::test {

inline void Add(Range range, const int* x, int* y, int /*n*/) {
  for (uint64_t i = range.begin; i < range.end; ++i) y[i] += x[i];
}

inline void Reverse(Range range, const int* x, int* y, int n) {
  for (uint64_t i = range.begin; i < range.end; ++i) y[static_cast<uint64_t>(n) - 1 - i] = x[i];
}

/// Runs one of the kernels that add, and checks every element.
inline Report AddOnce(const Loop& loop, const Kernel& kernel, int n) {
  const Ints x = Iota(static_cast<size_t>(n));
  Ints y(x.size(), 7);
  Report report = ParallelFor(loop, kernel, In(x), InOut(y), n);
  EXPECT_EQ(y, Iota(x.size(), 7));
  return report;
}

class VariantTest : public LoopTest {
 protected:
  VariantTest() : LoopTest(DevicesForCxx()) {}

  Variant Named(const char* kernel) const { return {kernel, program, kernel}; }

  Program program = runtime.Compile(kernels::kVariants);
};

}  // namespace clutil::test
