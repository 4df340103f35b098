#pragma once

// The two things that the library must know or keep for the whole process.

namespace clutil::detail {

/// Whether this is a child that was forked after its parent first called `RefuseAfterFork`. It has
/// the parent's objects but none of its threads, the driver's included.
bool Forked();
/// Throws `Error` in such a child, where OpenCL would hang.
void RefuseAfterFork();

/// Never frees `object`, and keeps it where a leak checker sees that this is meant.
void Leak(const void* object);

struct DeleteUnlessForked {
  template <class T>
  void operator()(T* object) const {
    if (!Forked()) delete object;
  }
};

}  // namespace clutil::detail
