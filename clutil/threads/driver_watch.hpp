#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>

namespace clutil::detail {

/// Thrown on a thread that comes back from the driver to find that its loop has gone on.
struct GivenUp {};

/// Lets a loop leave without the threads that a hung driver holds.
///
/// A thread is in a `Scope` during each task, and leaves it only for calls that may never return.
/// Once the watch is given up and no thread is in a scope, none touches the loop or the caller's
/// memory again: each only unwinds. It cannot be given up while the *driver* can touch that memory.
class DriverWatch {
 public:
  struct EndScope {
    void operator()(DriverWatch* watch) const { watch->Leave(); }
  };
  struct EndExposure {
    void operator()(DriverWatch* watch) const;
  };
  using Scope = std::unique_ptr<DriverWatch, EndScope>;
  using Exposure = std::unique_ptr<DriverWatch, EndExposure>;

  /// The thread may touch the loop only if it then finds the watch not `given_up`.
  Scope OpenScope();
  /// Leaves the scope during `call`, which touches only the library's memory. Check `given_up`
  /// afterwards.
  template <class Call>
  void OutsideScope(const Call& call) {
    Leave();
    try {
      call();
    } catch (...) {
      Enter();
      throw;
    }
    Enter();
  }
  /// The same, but throws `GivenUp` if the watch is given up before or during the call.
  template <class Call>
  void Await(const Call& call) {
    ThrowIfGivenUp();
    OutsideScope(call);
    ThrowIfGivenUp();
  }
  /// Says that the driver can touch the caller's memory until the result is dropped.
  Exposure Expose();

  /// Fails if it is exposed.
  bool GiveUp();
  /// Waits until no thread is in a scope.
  void AwaitThreadsOut();
  /// For the next loop, once the threads are idle.
  void Reset();

  bool given_up() const;
  bool exposed() const;
  /// Changes whenever a thread comes back from the driver.
  uint64_t answers() const;

 private:
  void Enter();
  void Leave();
  void ThrowIfGivenUp() const;

  mutable std::mutex mutex_;
  std::condition_variable emptied_;
  ptrdiff_t scopes_ = 0;  // may be negative where nobody would give it up, and so nobody opens one
  size_t exposures_ = 0;
  uint64_t answers_ = 0;
  bool given_up_ = false;
};

}  // namespace clutil::detail
