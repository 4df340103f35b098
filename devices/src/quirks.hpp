#pragma once

#include <cstdint>

#include "clutil/devices/device.hpp"

namespace clutil::detail {

/// Everything that the library assumes about particular drivers beyond the specification.
struct Quirks {
  /// A blocking wait keeps a core busy.
  bool waits_spin = false;
  /// Commands run on the thread that enqueues or awaits them, and only one thread may do so.
  bool synchronous = false;
  /// That goes for all of its contexts together.
  bool one_thread_in_all = false;
  /// Two devices must not load the same binary. PoCL before 7 counts the users of a kernel's
  /// specialisations as if there were one, and can abort when launches of it overlap.
  bool needs_own_binary = false;
  /// For the same reason, two of its queues must not run one kernel at once.
  bool kernels_take_turns = false;
  /// A finished kernel's writes to a `USE_HOST_PTR` buffer are in host memory without mapping.
  bool coherent_host_memory = false;
  /// A queue for a sub-device may live in its parent's context, and run its parent's programs.
  bool borrows_sub_devices = false;
  /// It is one of `clutil emulate`, which can be told what a launch stands for.
  bool emulated = false;
  /// `CL_KERNEL_LOCAL_MEM_SIZE` of a kernel that has no `local` variables.
  uint64_t idle_local_bytes = 0;
  /// Global ids from here on are wrong or refused.
  uint64_t id_limit = UINT64_MAX;
};

Quirks QuirksOf(const DeviceInfo& device);

}  // namespace clutil::detail
