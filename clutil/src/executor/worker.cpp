#include "clutil/src/executor/worker.hpp"

#include <utility>

#include "devices/src/calls.hpp"
#include "devices/src/event.hpp"

namespace clutil::detail {
namespace {

bool CanDivide(const Device& device, const Quirks& quirks) {
  return quirks.borrows_sub_devices && device.info().compute_units > 1 &&
         Query<cl_uint>(clGetDeviceInfo, device.id(), CL_DEVICE_PARTITION_MAX_SUB_DEVICES) > 1 &&
         Query<cl_device_id>(clGetDeviceInfo, device.id(), CL_DEVICE_PARENT_DEVICE) == nullptr;
}

}  // namespace

Worker::Worker(WorkerPool& pool)
    : pool_(pool),
      upload_(pool.device()),
      download_(pool.device()),
      compute_queues_{{0, Queue(pool.device())}},
      compute_(compute_queues_.at(0).get()) {}

void Worker::UseComputeUnits(uint32_t count) {
  if (!pool_.divisible() || count >= pool_.device().info().compute_units) count = 0;
  if (!compute_queues_.contains(count)) compute_queues_.emplace(count, pool_.SubDevice(count));
  cl_command_queue wanted = compute_queues_.at(count).get();
  if (wanted == compute_) return;
  Drain(compute_, pool_.quirks());
  compute_ = wanted;
}

void Worker::Quiesce() const noexcept {
  for (cl_command_queue queue : {upload_queue(), compute_queue(), download_queue()}) {
    FinishWhateverFailed(queue);
  }
}

WorkerPool::WorkerPool(Device device, size_t position, MemoryAmount limit, SharedHost& host)
    : device_(std::move(device)),
      quirks_(QuirksOf(device_.info())),
      divisible_(CanDivide(device_, quirks_)),
      position_(position),
      memory_(device_, limit, host) {
  idle_.push_back(std::make_unique<Worker>(*this));
}

WorkerPool::Lease WorkerPool::Borrow() {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) return Lease(new Worker(*this));
  Lease lease(idle_.back().release());
  idle_.pop_back();
  return lease;
}

void WorkerPool::GiveBack::operator()(Worker* worker) const {
  WorkerPool& pool = worker->pool();
  const std::scoped_lock lock(pool.mutex_);
  pool.idle_.emplace_back(worker);
}

std::unique_lock<std::recursive_mutex> WorkerPool::Exclusive() {
  return quirks_.synchronous ? std::unique_lock(exclusive_)
                             : std::unique_lock<std::recursive_mutex>();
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
