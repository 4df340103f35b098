#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "clutil/devices/device.hpp"
#include "clutil/devices/queue.hpp"

#include "clutil/src/executor/crew.hpp"
#include "clutil/src/executor/health.hpp"
#include "clutil/src/executor/task_thread.hpp"
#include "clutil/src/executor/tether.hpp"
#include "clutil/src/memory/device_memory.hpp"
#include "devices/src/event.hpp"
#include "devices/src/kernel_turns.hpp"
#include "devices/src/quirks.hpp"

namespace clutil::detail {

class WorkerPool;

/// What one loop needs to keep one device busy: a queue per engine, a thread that enqueues, and a
/// thread that waits for results, so that neither job holds the other up.
class Worker {
 public:
  explicit Worker(WorkerPool& pool);

  WorkerPool& pool() const { return pool_; }
  cl_command_queue upload_queue() const { return upload_.get(); }
  cl_command_queue download_queue() const { return download_.get(); }
  cl_command_queue compute_queue() const { return compute_; }
  TaskThread& feeder() { return feeder_; }
  TaskThread& collector() { return collector_; }
  Tether& tether() { return tether_; }
  /// Whether all its data passes through the library's memory, so that it can always be given up.
  bool isolated() const { return isolated_; }

  /// Confines later kernels to so many compute units, or to all for 0. They follow earlier ones.
  void UseComputeUnits(uint32_t count);
  /// Throws if the command failed, or `GivenUp`.
  void Await(const Event& event);
  /// Waits until the device has let go of everything that was enqueued, whatever failed.
  void Quiesce() noexcept;
  /// Held around every use of a device that only one thread may drive; otherwise empty.
  std::unique_lock<std::recursive_mutex> Exclusive();

 private:
  friend class WorkerPool;

  WorkerPool& pool_;
  Tether tether_;
  bool isolated_ = false;
  Queue upload_;
  Queue download_;
  std::map<uint32_t, Queue> compute_queues_;
  std::atomic<cl_command_queue> compute_;
  TaskThread collector_;
  TaskThread feeder_;  // posts to the collector, so it ends first
};

/// Whether a kernel can be confined to some of its compute units.
bool CanDivide(const DeviceInfo& device);

/// One device of a runtime, with its memory and its workers. Each running loop borrows a worker of
/// its own, so that loops never wait for each other, even when one is started inside another.
class WorkerPool {
 public:
  struct GiveBack {
    void operator()(Worker* worker) const;
  };
  using Lease = std::unique_ptr<Worker, GiveBack>;

  WorkerPool(Device device, size_t position, MemoryAmount limit, uint32_t most_cores,
             std::shared_ptr<SharedHost> host);

  /// Among the runtime's devices.
  size_t position() const { return position_; }
  const Device& device() const { return device_; }
  const Quirks& quirks() const { return quirks_; }
  bool shares_memory() const { return device_.info().shares_host_memory; }
  bool divisible() const { return divisible_; }
  /// Those that this runtime may use.
  uint32_t compute_units() const { return compute_units_; }
  DeviceMemory& memory() { return memory_; }
  /// Runs C++ variants on a CPU.
  Crew& crew() { return crew_; }
  KernelTurns& turns() { return turns_; }
  Health& health() { return health_; }

  Lease Borrow(bool isolated = false);
  /// Takes back a worker whose tether was cut. It serves again once it has unwound, and until then
  /// `remains` is kept for it.
  void Shelter(Lease worker, std::shared_ptr<void> remains);
  /// The device narrowed to so many compute units.
  Device SubDevice(uint32_t compute_units);

 private:
  friend class Worker;

  struct ReleaseDevice {
    void operator()(cl_device_id id) const { clReleaseDevice(id); }
  };

  Device device_;
  Quirks quirks_;
  bool divisible_;
  uint32_t compute_units_;
  size_t position_;
  std::shared_ptr<SharedHost> host_;  // a pool may have to outlive its runtime
  DeviceMemory memory_;
  Crew crew_;
  KernelTurns turns_;
  std::recursive_mutex exclusive_;
  std::mutex mutex_;
  std::map<uint32_t, std::unique_ptr<_cl_device_id, ReleaseDevice>> sub_devices_;
  std::vector<std::unique_ptr<Worker>> idle_;
  Health health_;  // may hold workers, which go back to `idle_`
};

}  // namespace clutil::detail
