#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <random>
#include <string>
#include <vector>

#include "footprint/call.hpp"

namespace clutil::test {

/// One work-item as an interpreter runs it.
struct WorkItem {
  struct Touch {
    int64_t first;  ///< In bytes of the array `a`.
    int64_t count;
    bool write;
  };

  const detail::footprint::Call& call;
  std::array<uint64_t, 3> id;        ///< Without the offset.
  std::array<int32_t, 2> scalars;    ///< `n` and `w`.
  const std::vector<int32_t>& data;  ///< The array `b`.
  std::map<std::string, int64_t> variables{};
  std::vector<Touch> touches{};
  int steps = 0;
  bool undefined = false;  ///< It overflowed, divided by zero or ran for too long.
};

/// `kernel void NAME(global int* a, global const int* b, int n, int w)`, as text and as a function.
struct RandomKernel {
  static constexpr int kDataCount = 16;
  /// To precede the kernels.
  static const char* const kHelpers;

  RandomKernel(const std::string& name, uint32_t dimensions, std::mt19937_64& random);

  std::string text;
  std::function<void(WorkItem&)> run;
};

}  // namespace clutil::test
