#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "clutil/devices/device.hpp"
#include "clutil/devices/queue.hpp"

#include "devices/event.hpp"
#include "devices/kernel_turns.hpp"
#include "devices/quirks.hpp"
#include "memory/device_memory.hpp"
#include "memory/health.hpp"
#include "memory/tail.hpp"
#include "threads/driver_watch.hpp"
#include "threads/task_queue.hpp"

namespace clutil::detail {

class DeviceResources;

/// What one loop needs to keep one device busy: a command queue for each engine, and two queues of
/// host tasks. The feeder enqueues and the collector waits for results, so that neither job holds
/// the other up.
class QueueSet {
 public:
  explicit QueueSet(DeviceResources& resources);

  DeviceResources& resources() const { return resources_; }
  cl_command_queue upload_queue() const { return upload_.get(); }
  cl_command_queue download_queue() const { return download_.get(); }
  cl_command_queue compute_queue() const { return compute_; }
  TaskQueue& feeder() { return feeder_; }
  TaskQueue& collector() { return collector_; }
  DriverWatch& watch() { return watch_; }
  /// Whether all its data passes through the library's memory, so that it can always be given up.
  bool isolated() const { return isolated_; }
  /// That of the loop which has borrowed it.
  Deadline deadline() const { return deadline_; }

  /// Confines later kernels to so many compute units, or to all for 0. They follow earlier ones.
  void UseComputeUnits(uint32_t count);
  /// From the device's pool. Throws `GivenUp`, as allocating may wait for the device.
  BlockPool::Lease TakeBuffer(uint64_t bytes);
  /// Throws if the command failed, or `GivenUp`.
  void Await(const Event& event);
  /// The same for a tail.
  void Verify(const Tail& tail);
  /// For a thread that no loop supervises: has the feeder make some calls, and throws what they
  /// throw. If the device is silent for `LongestSilence`, or past the deadline, it gives the watch
  /// up and throws `DriverError`. So `calls` owns all that it touches outside a scope.
  void Watched(std::function<void()> calls);
  /// Waits until the device has let go of everything that was enqueued, whatever failed.
  void Quiesce() noexcept;
  /// Held around every use of a device that only one thread may drive; otherwise empty.
  std::unique_lock<std::recursive_mutex> Exclusive();

 private:
  friend class DeviceResources;

  DeviceResources& resources_;
  DriverWatch watch_;
  bool isolated_ = false;
  Deadline deadline_ = kNoDeadline;
  Queue upload_;
  Queue download_;
  std::map<uint32_t, Queue> compute_queues_;
  std::atomic<cl_command_queue> compute_;
  TaskQueue collector_;
  TaskQueue feeder_;  // posts to the collector, so it ends first
};

/// Whether a kernel can be confined to some of its compute units.
bool CanDivide(const DeviceInfo& device);

/// One device of a runtime, with its memory and its queues. Each running loop borrows a set of
/// its own, so that loops never wait for each other, even when one is started inside another.
class DeviceResources {
 public:
  using Lease = std::shared_ptr<QueueSet>;

  DeviceResources(Device device, size_t position, MemoryAmount limit, uint32_t most_cores,
                  Seconds patience, std::shared_ptr<SharedHost> host);

  /// Among the runtime's devices.
  size_t position() const { return position_; }
  const Device& device() const { return device_; }
  const Quirks& quirks() const { return quirks_; }
  bool shares_memory() const { return device_.info().shares_host_memory; }
  bool divisible() const { return divisible_; }
  /// Those that this runtime may use.
  uint32_t compute_units() const { return compute_units_; }
  Seconds patience() const { return patience_; }
  DeviceMemory& memory() { return memory_; }
  KernelTurns& turns() { return turns_; }
  Health& health() { return health_; }
  TailWatcher& tails() { return tails_; }

  Lease Borrow(bool isolated = false, Deadline deadline = kNoDeadline);
  /// Keeps queues that were given up from serving again until their tasks have unwound, and keeps
  /// `remains` for those. Meanwhile the device is stuck, and from `hung_at` on it is hung.
  void KeepUntilDrained(Lease queues, std::shared_ptr<void> remains,
                        Deadline hung_at = kNoDeadline);
  /// The device narrowed to so many compute units.
  Device SubDevice(uint32_t compute_units);

 private:
  friend class QueueSet;

  struct ReleaseDevice {
    void operator()(cl_device_id id) const { clReleaseDevice(id); }
  };

  Device device_;
  Quirks quirks_;
  bool divisible_;
  uint32_t compute_units_;
  size_t position_;
  Seconds patience_;
  std::shared_ptr<SharedHost> host_;  // a pool may have to outlive its runtime
  DeviceMemory memory_;
  // Bodies run on feeders, and may keep `thread_local` objects for their device.
  std::shared_ptr<ThreadPool> feeder_threads_ = std::make_shared<ThreadPool>();
  KernelTurns turns_;
  std::recursive_mutex exclusive_;
  std::mutex mutex_;
  std::map<uint32_t, std::unique_ptr<_cl_device_id, ReleaseDevice>> sub_devices_;
  std::vector<std::unique_ptr<QueueSet>> idle_;
  Health health_;                        // may hold queues, which go back to `idle_`
  TailWatcher tails_{quirks_, health_};  // ends first, as tails use queues and memory
};

}  // namespace clutil::detail
