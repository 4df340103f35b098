#pragma once

#include <deque>

#include "clutil/scheduler/chunk_record.hpp"

namespace clutil::detail {

/// Holds a client to a number of jobs a second: it says when each may start, and finds the least
/// weight at which they end in time. After Wang and others (2016).
class Pacer {
 public:
  Pacer(Seconds period, double weight) : period_(period), nominal_(weight), weight_(weight) {}

  /// When a job that is ready `now` may start.
  Seconds NextSlot(Seconds now);
  /// The last slot was not used, and is the next again.
  void ReturnSlot() { slot_ -= period_; }
  void Finished(Seconds started, Seconds now);

  double weight() const { return weight_; }
  /// Jobs a second, of late; 0 before the second has finished.
  double rate() const;
  /// Whether that falls short because jobs take too long, and not because they are too few.
  bool unreachable() const;

 private:
  struct Completion {
    Seconds at;
    Seconds took;
  };

  Seconds period_;
  double nominal_;
  double weight_;
  Seconds slot_ = Seconds::min();
  std::deque<Completion> recent_;
};

}  // namespace clutil::detail
