#pragma once

#include <CL/cl.h>

#include <functional>
#include <string>

/// Seconds since 1970.
double clUtilGetTime();

namespace clUtil {
namespace Utility {

inline double getTime() { return clUtilGetTime(); }

/// Both bounds are inclusive.
struct IndexRange {
  size_t Start;
  size_t End;
};

/// A finished chunk.
struct DeviceStatus {
  double Time1;  ///< When its body was called, by `getTime`.
  double Time2;  ///< When its device's queues had drained.
  IndexRange Range;
  cl_event WaitEvent;  ///< Null, as there is nothing left to wait for.
  bool IsBusy;
  size_t DeviceID;
};

}  // namespace Utility

/// Chooses chunks for a `DeviceGroupInfo` group that has an idle device. They must cover the loop
/// once. It is called only on the loop's thread.
class IScheduler {
 public:
  virtual ~IScheduler() = default;

  virtual Utility::IndexRange getWork(size_t group) = 0;
  virtual bool workRemains(size_t group) const = 0;
  virtual void updateModel(const Utility::DeviceStatus& status) = 0;
  /// Called at the start of each loop.
  virtual void setRange(Utility::IndexRange& range) {
    mStart = range.Start;
    mEnd = range.End;
  }

 protected:
  size_t mStart = 0;
  size_t mEnd = 0;
};

}  // namespace clUtil

namespace clutil {
namespace compat {

struct Internals;

/// Hands the loop out from its front. This is what a subclass of the three schedulers builds on.
class InOrder : public clUtil::IScheduler {
 public:
  clUtil::Utility::IndexRange getWork(size_t group) override;
  bool workRemains(size_t /*group*/) const override { return left_ > 0; }
  void updateModel(const clUtil::Utility::DeviceStatus& /*status*/) override {}
  void setRange(clUtil::Utility::IndexRange& range) override;

 protected:
  /// With 0 `chunks`, they shrink with the work left.
  explicit InOrder(size_t chunks) : chunks_(chunks) {}

 private:
  size_t chunks_;
  size_t chunks_left_ = 0;
  size_t left_ = 0;
};

}  // namespace compat
}  // namespace clutil

namespace clUtil {

/// So many equal chunks, each to whichever device is idle.
class StaticScheduler : public clutil::compat::InOrder {
 public:
  StaticScheduler(size_t chunks = 30);  // NOLINT(google-explicit-constructor)
};

/// The policy `egs`.
class EGSScheduler : public clutil::compat::InOrder {
 public:
  EGSScheduler() : InOrder(0) {}
};

/// The policy `pina`, whose model is stored under `name`. It needs no `samples`.
class PINAScheduler : public clutil::compat::InOrder {
 public:
  PINAScheduler(const char* name, size_t samples = 5);  // NOLINT(google-explicit-constructor)

  /// Whether the latest such loop found no model and made one. It ran the whole loop all the same.
  static bool DidAutotune();

 private:
  friend struct clutil::compat::Internals;

  std::string name_;
};

/// Calls `body(first, last)` for chunks that cover `start` to `end`, all inclusive: one at a time,
/// on this thread, with the current device set. A chunk ends when both queues of its device have
/// drained. However the call ends, all work is complete and the current device is restored.
void ParallelFor(size_t start, size_t stride, size_t end,
                 const std::function<void(size_t, size_t)>& body,
                 IScheduler&& scheduler = StaticScheduler());

inline void ParallelFor(size_t start, size_t stride, size_t end,
                        const std::function<void(size_t, size_t)>& body, IScheduler& scheduler) {
  ParallelFor(start, stride, end, body, std::move(scheduler));
}

}  // namespace clUtil
