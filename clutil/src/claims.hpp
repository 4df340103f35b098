#pragma once

#include <memory>

#include "clutil/scheduler/range.hpp"

namespace clutil::detail {

/// Ranges of which no two may overlap. Thread-safe.
class Claims {
 public:
  Claims();
  ~Claims();

  bool IsFree(Range range) const;
  /// Takes the range if all of it is free.
  bool TryClaim(Range range);
  void Release(Range range);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace clutil::detail
