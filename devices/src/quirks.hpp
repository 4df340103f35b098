#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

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
  /// A `USE_HOST_PTR` buffer is no more than a pointer into host memory. So results need no
  /// mapping, such buffers may overlap, and one may be kept while the host changes or frees the
  /// memory.
  bool coherent_host_memory = false;
  /// A queue for a sub-device may live in its parent's context, and run its parent's programs.
  bool borrows_sub_devices = false;
  /// Asking for a binary compiles every kernel of the program, used or not, while building the same
  /// text and options again is quick, from a cache of the driver's own.
  bool binaries_are_dear = false;
  /// A launch may compile, within the process, and crashes if `exit` meanwhile ends the compiler's
  /// static objects.
  bool compiles_at_launch = false;
  /// It has the extension of declared_work.hpp.
  bool takes_declared_work = false;
  /// `CL_KERNEL_LOCAL_MEM_SIZE` of a kernel that has no `local` variables.
  uint64_t idle_local_bytes = 0;
  /// Global ids from here on are wrong or refused.
  uint64_t id_limit = UINT64_MAX;
  /// The most work-items of one launch.
  uint64_t launch_limit = UINT64_MAX;
  /// The private arrays of all the items of a group share one thread's stack.
  bool groups_share_a_stack = false;
  /// `USE_HOST_PTR` copies on the quiet, unless the address and the size are multiples of this.
  uint64_t wrapping_unit = 1;
  /// What `ALLOC_HOST_PTR` needs beside it to give host memory.
  cl_mem_flags pinning_flags = 0;
};

Quirks QuirksOf(const DeviceInfo& device);

/// The build options that a driver reports for a program, as the program's author gave them.
std::string OptionsAsGiven(std::string reported);

/// Where PoCL keeps compiled kernels, by its own rules.
std::filesystem::path PoclCacheFolder();

/// What the environment says about which of AMD's GPUs a process sees.
std::string VisibleAmdDevices();

/// What the environment tells any driver to add to every build.
std::string OptionsFromEnvironment();

}  // namespace clutil::detail
