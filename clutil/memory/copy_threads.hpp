#pragma once

#include <cstddef>
#include <cstdint>

#include "clutil/scheduler/chunk_record.hpp"

namespace clutil::detail {

/// Finds, from measurements, the fewest threads whose copying keeps a link busy.
class CopyThreads {
 public:
  explicit CopyThreads(size_t most);

  size_t count() const { return count_; }
  /// A transfer of `bytes` took `count()` threads `copying`, and the link `on_link`.
  void Observe(uint64_t bytes, Seconds copying, Seconds on_link);

 private:
  size_t most_;
  size_t count_;
  size_t count_before_ = 0;  // if `count_` is on trial
  double rate_before_ = 0;
  int rest_ = 0;  // windows to go before the next trial
  int samples_ = 0;
  double bytes_ = 0;
  Seconds copying_{};
  Seconds on_link_{};
};

}  // namespace clutil::detail
