#pragma once

#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>

namespace clutil::detail {

/// Thrown on a worker's thread that comes back from the driver to find that its loop has gone on.
struct GivenUp {};

/// Ties a worker's threads to the loop that they serve, so that the loop can leave without them.
///
/// A thread holds the tether during each task, and lets go only for calls that may never return.
/// Once the tether is cut and nobody holds it, no thread touches the loop or the caller's memory
/// again: each does no more than unwind. It cannot be cut while the *driver* can touch that memory.
class Tether {
 public:
  struct LetGo {
    void operator()(Tether* tether) const { tether->Let(); }
  };
  struct Cover {
    void operator()(Tether* tether) const;
  };
  using Grip = std::unique_ptr<Tether, LetGo>;
  using Exposure = std::unique_ptr<Tether, Cover>;

  /// The holder may touch the loop only if it then finds the tether not `cut`.
  Grip Hold();
  /// Lets go during `call`, which touches only the library's memory. Check `cut` afterwards.
  template <class Call>
  void Slacken(const Call& call) {
    Let();
    try {
      call();
    } catch (...) {
      Take();
      throw;
    }
    Take();
  }
  /// The same, but throws `GivenUp` if the tether is cut before or during the call.
  template <class Call>
  void Await(const Call& call) {
    ThrowIfCut();
    Slacken(call);
    ThrowIfCut();
  }
  /// Says that the driver can touch the caller's memory until the result is dropped.
  Exposure Expose();

  /// Fails if it is exposed.
  bool Cut();
  void AwaitLetGo();
  /// For the next loop, once the worker's threads are idle.
  void Mend();

  bool cut() const;
  bool exposed() const;

 private:
  void Take();
  void Let();
  void ThrowIfCut() const;

  mutable std::mutex mutex_;
  std::condition_variable let_go_;
  ptrdiff_t grips_ = 0;  // may be negative where nobody would cut it, and so nobody holds it
  size_t exposures_ = 0;
  bool cut_ = false;
};

}  // namespace clutil::detail
