#include "clutil/src/executor/worker.hpp"

#include <algorithm>
#include <utility>

#include "devices/src/calls.hpp"
#include "devices/src/event.hpp"
#include "devices/src/host_device.hpp"

namespace clutil::detail {
namespace {

Queue QueueOn(const Device& device) {
  return HostDevice::Is(device) ? Queue(nullptr) : Queue(device);
}

}  // namespace

bool CanDivide(const DeviceInfo& device) {
  if (device.compute_units <= 1 || device.id == nullptr) return device.compute_units > 1;
  return QuirksOf(device).borrows_sub_devices &&
         Query<cl_uint>(clGetDeviceInfo, device.id, CL_DEVICE_PARTITION_MAX_SUB_DEVICES) > 1 &&
         Query<cl_device_id>(clGetDeviceInfo, device.id, CL_DEVICE_PARENT_DEVICE) == nullptr;
}

Worker::Worker(WorkerPool& pool)
    : pool_(pool),
      upload_(QueueOn(pool.device())),
      download_(QueueOn(pool.device())),
      compute_queues_{{0, QueueOn(pool.device())}},
      compute_(compute_queues_.at(0).get()) {}

void Worker::UseComputeUnits(uint32_t count) {
  if (count == 0) count = pool_.compute_units();
  if (!pool_.divisible() || count >= pool_.device().info().compute_units) count = 0;
  if (!compute_queues_.contains(count)) compute_queues_.emplace(count, pool_.SubDevice(count));
  cl_command_queue wanted = compute_queues_.at(count).get();
  if (wanted == compute_) return;
  tether_.Await([&] { Drain(compute_, pool_.quirks()); });
  compute_ = wanted;
}

void Worker::Await(const Event& event) {
  if (event) tether_.Await([&] { event.Wait(pool_.quirks()); });
}

void Worker::Quiesce() noexcept {
  tether_.Slacken([&] {
    for (cl_command_queue queue : {upload_queue(), compute_queue(), download_queue()}) {
      if (queue != nullptr) FinishWhateverFailed(queue);
    }
  });
}

std::unique_lock<std::recursive_mutex> Worker::Exclusive() {
  static std::recursive_mutex for_all;
  std::unique_lock lock(pool_.quirks().one_thread_in_all ? for_all : pool_.exclusive_,
                        std::defer_lock);
  if (pool_.quirks().synchronous) tether_.Await([&] { lock.lock(); });
  return lock;
}

WorkerPool::WorkerPool(Device device, size_t position, MemoryAmount limit, uint32_t most_cores,
                       std::shared_ptr<SharedHost> host)
    : device_(std::move(device)),
      quirks_(QuirksOf(device_.info())),
      divisible_(CanDivide(device_.info())),
      compute_units_(std::min(device_.info().compute_units, divisible_ ? most_cores : UINT32_MAX)),
      position_(position),
      host_(std::move(host)),
      memory_(device_, limit, *host_) {
  idle_.push_back(std::make_unique<Worker>(*this));
}

WorkerPool::Lease WorkerPool::Borrow(bool isolated) {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) idle_.push_back(std::make_unique<Worker>(*this));
  Lease lease(idle_.back().release());
  idle_.pop_back();
  lease->isolated_ = isolated;
  lease->tether_.Mend();
  return lease;
}

void WorkerPool::Shelter(Lease worker, std::shared_ptr<void> remains) {
  const auto drained = std::make_shared<std::promise<void>>();
  std::shared_future<void> future = drained->get_future();
  worker->feeder().Post([&collector = worker->collector(), drained] {
    collector.Post([drained] { drained->set_value(); });
  });
  struct Both {
    Lease worker;
    std::shared_ptr<void> remains;  // ends first
  };
  health_.Shelter(std::make_shared<Both>(Both{std::move(worker), std::move(remains)}),
                  std::move(future));
}

void WorkerPool::GiveBack::operator()(Worker* worker) const {
  WorkerPool& pool = worker->pool();
  const std::scoped_lock lock(pool.mutex_);
  pool.idle_.emplace_back(worker);
}

Device WorkerPool::SubDevice(uint32_t compute_units) {
  const std::scoped_lock lock(mutex_);
  auto& sub_device = sub_devices_[compute_units];
  if (!sub_device) {
    const cl_device_partition_property counts[] = {CL_DEVICE_PARTITION_BY_COUNTS, compute_units,
                                                   CL_DEVICE_PARTITION_BY_COUNTS_LIST_END, 0};
    cl_device_id id = nullptr;
    Check(clCreateSubDevices(device_.id(), counts, 1, &id, nullptr), "create a sub-device");
    sub_device.reset(id);
  }
  return {device_.context(), sub_device.get()};
}

}  // namespace clutil::detail
