#pragma once

#include <array>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "clutil/compat/memory.hpp"
#include "clutil/devices/queue.hpp"
#include "clutil/scheduler/chunk_record.hpp"
#include "devices/event.hpp"
#include "devices/program_cache.hpp"

namespace clutil::compat {

/// A finished command, on the host's clock.
struct Profiled {
  size_t queue;
  Stage ChunkRecord::*stage;
  detail::Period period;
};

/// What the copies of a `clUtil::Device` share. A loop's workers call `Finish`; all else is for the
/// program's thread.
class SharedDevice {
 public:
  static constexpr size_t kQueues = 2;

  struct Entry {
    Handle<cl_kernel> kernel;
    std::vector<detail::Parameter> parameters;
    size_t given = 0;  ///< The arguments that launches have set.
  };
  /// A `clEnqueue…` function with all but these arguments bound.
  using Command = std::function<cl_int(cl_command_queue, cl_uint, const cl_event*, cl_event*)>;

  SharedDevice(Device device, size_t number);

  const Device& device() const { return device_; }
  const clUtil::DeviceInfo& info() const { return info_; }
  size_t number() const { return number_; }
  size_t current_queue() const { return current_queue_; }
  cl_command_queue queue() const { return queues_[current_queue_].get(); }
  void UseQueue(size_t number);

  void Load(const detail::BuiltProgram& built);
  /// Throws, listing the kernels, if there is none of that name.
  Entry& KernelNamed(const std::string& name);

  /// Starts a command on the current queue after the last accesses to `objects`, and makes it
  /// theirs.
  void Enqueue(std::string_view action, std::span<const clUtil::Memory* const> objects,
               const Command& command);
  /// Follows a command until it ends, to report its failure and for the profile.
  void Follow(Handle<cl_event> event, detail::Clock::time_point enqueued, std::string action);
  void Flush() const;
  /// Waits for both queues. Throws, once, for a command that has failed.
  void Finish();

  void StartProfile();
  /// Complete after `Finish`.
  const std::vector<Profiled>& profile() const { return profile_; }

 private:
  struct Running {
    Handle<cl_event> event;
    detail::Clock::time_point enqueued;
    std::string action;
  };

  std::unique_lock<std::mutex> Exclusive() const;
  bool Retire(const Running& command);

  Device device_;
  detail::Quirks quirks_;
  clUtil::DeviceInfo info_;
  size_t number_;
  std::array<Queue, kQueues> queues_;
  size_t current_queue_ = 0;
  std::map<std::string, Entry> kernels_;
  mutable std::mutex exclusive_;

  std::mutex mutex_;  // guards all below
  std::deque<Running> running_;
  std::string failure_;
  bool profiling_ = false;
  std::vector<Profiled> profile_;
};

}  // namespace clutil::compat
