#pragma once

// How the library lives with the rest of its process: forks, exit and floating-point traps.

#include <cfenv>
#include <chrono>

#include "clutil/devices/handle.hpp"

namespace clutil::detail {

/// Throws `Error` in a child that is `Forked`, where OpenCL would hang.
void RefuseAfterFork();

/// Work that `exit` waits for, up to `kLongestExit`, before drivers' static objects end under it.
/// What begins after that call is not waited for, unless it was `promised` before.
class UnderWay {
 public:
  explicit UnderWay(bool promised);
  UnderWay() : UnderWay(false) {}
  UnderWay(const UnderWay&) = delete;
  UnderWay& operator=(const UnderWay&) = delete;
  ~UnderWay();

 private:
  bool counted_;
};

/// While it lives, `exit` waits, but only `until` some time: it is for work that may never end.
class ExitDelay {
 public:
  explicit ExitDelay(std::chrono::steady_clock::time_point until);
  ExitDelay(const ExitDelay&) = delete;
  ExitDelay& operator=(const ExitDelay&) = delete;
  ~ExitDelay();
};

/// While it lives, its thread works for the library. Floating-point exceptions do not trap, as
/// they do not in kernels, and an `exit` from here waits for nothing, as it could wait for itself.
class LibraryCode {
 public:
  LibraryCode();
  LibraryCode(const LibraryCode&) = delete;
  LibraryCode& operator=(const LibraryCode&) = delete;
  ~LibraryCode();

 private:
  femode_t callers_mode_{};
};

/// For the span of a call by the user that sets drivers or the scheduler to work.
struct LibraryCall {
  LibraryCall() { RefuseAfterFork(); }

  UnderWay under_way;
  LibraryCode code;
};

/// Never frees `object`, and keeps it where a leak checker sees that this is meant.
void Leak(const void* object);

struct DeleteUnlessForked {
  template <class T>
  void operator()(T* object) const {
    if (!Forked()) delete object;
  }
};

}  // namespace clutil::detail
