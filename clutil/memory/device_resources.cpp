#include "memory/device_resources.hpp"

#include <algorithm>
#include <utility>

#include "devices/calls.hpp"
#include "devices/event.hpp"
#include "devices/host_device.hpp"
#include "devices/process.hpp"
#include "scheduler/loop_controller.hpp"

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

QueueSet::QueueSet(DeviceResources& resources)
    : resources_(resources),
      upload_(QueueOn(resources.device())),
      download_(QueueOn(resources.device())),
      compute_queues_{{0, QueueOn(resources.device())}},
      compute_(compute_queues_.at(0).get()),
      feeder_(resources.feeder_threads_) {}

void QueueSet::UseComputeUnits(uint32_t count) {
  if (count == 0) count = resources_.compute_units();
  if (!resources_.divisible() || count >= resources_.device().info().compute_units) count = 0;
  if (!compute_queues_.contains(count)) compute_queues_.emplace(count, resources_.SubDevice(count));
  cl_command_queue wanted = compute_queues_.at(count).get();
  if (wanted == compute_) return;
  watch_.Await([&] { Drain(compute_, resources_.quirks()); });
  compute_ = wanted;
}

BlockPool::Lease QueueSet::TakeBuffer(uint64_t bytes) {
  BlockPool::Lease block;
  watch_.Await([&] { block = resources_.memory().buffers().Take(bytes); });
  return block;
}

void QueueSet::Await(const Event& event) {
  if (event) watch_.Await([&] { event.Wait(resources_.quirks()); });
}

void QueueSet::Verify(const Tail& tail) {
  watch_.Await([&] { tail.Wait(); });
  if (tail.fault()) throw DriverError(*tail.fault());
}

void QueueSet::Watched(std::function<void()> calls) {
  const Seconds patience = resources_.patience();
  if (watch_.exposed() || (patience == Seconds::max() && deadline_ == kNoDeadline)) return calls();
  std::future<void> made = feeder_.Async([this, calls = std::move(calls)] {
    const DriverWatch::Scope scope = watch_.OpenScope();
    if (!watch_.given_up()) calls();
  });
  SharedHost::Counted overdue;
  Stopwatch silence;
  for (uint64_t answers = watch_.answers();
       made.wait_for(WatchInterval(std::min(patience, kDefaultPatience))) !=
       std::future_status::ready;) {
    if (const uint64_t now = watch_.answers(); std::exchange(answers, now) != now) silence = {};
    if (!overdue) overdue = SharedHost::Count(resources_.host_->overdue);
    const bool late = Clock::now() >= deadline_ && silence.Now() > kDefaultPatience;
    if ((!late && silence.Now() < LongestSilence(patience)) || !watch_.GiveUp()) continue;
    watch_.AwaitThreadsOut();
    throw DriverError("it does not answer", CL_DEVICE_NOT_AVAILABLE);
  }
  made.get();
}

void QueueSet::Quiesce() noexcept {
  watch_.OutsideScope([&] {
    for (cl_command_queue queue : {upload_queue(), compute_queue(), download_queue()}) {
      if (queue != nullptr) FinishWhateverFailed(queue);
    }
  });
}

std::unique_lock<std::recursive_mutex> QueueSet::Exclusive() {
  static std::recursive_mutex for_all;
  std::unique_lock lock(resources_.quirks().one_thread_in_all ? for_all : resources_.exclusive_,
                        std::defer_lock);
  if (resources_.quirks().synchronous) watch_.Await([&] { lock.lock(); });
  return lock;
}

DeviceResources::DeviceResources(Device device, size_t position, MemoryAmount limit,
                                 uint32_t most_cores, Seconds patience,
                                 std::shared_ptr<SharedHost> host)
    : device_(std::move(device)),
      quirks_(QuirksOf(device_.info())),
      divisible_(CanDivide(device_.info())),
      compute_units_(std::min(device_.info().compute_units, divisible_ ? most_cores : UINT32_MAX)),
      position_(position),
      patience_(patience),
      host_(std::move(host)),
      memory_(device_, limit, *host_) {
  idle_.push_back(std::make_unique<QueueSet>(*this));
}

DeviceResources::Lease DeviceResources::Borrow(bool isolated, Deadline deadline) {
  const std::scoped_lock lock(mutex_);
  if (idle_.empty()) idle_.push_back(std::make_unique<QueueSet>(*this));
  Lease lease(idle_.back().release(), [this](QueueSet* queues) {
    const std::scoped_lock returning(mutex_);
    idle_.emplace_back(queues);
  });
  idle_.pop_back();
  lease->isolated_ = isolated;
  lease->deadline_ = deadline;
  lease->watch_.Reset();
  return lease;
}

void DeviceResources::KeepUntilDrained(Lease queues, std::shared_ptr<void> remains,
                                       Deadline hung_at) {
  tails_.GiveUp();
  const auto drained = std::make_shared<std::promise<void>>();
  std::shared_future<void> future = drained->get_future();
  const Deadline compiled = Stopwatch().Moment(LongestSilence(kDefaultPatience));
  const auto awaited = quirks_.compiles_at_launch ? std::make_shared<ExitDelay>(compiled) : nullptr;
  queues->feeder().Post([&collector = queues->collector(), drained, awaited] {
    collector.Post([drained, awaited] { drained->set_value(); });
  });
  struct Both {
    Lease queues;
    std::shared_ptr<void> remains;  // ends first
  };
  health_.KeepUntilDrained(std::make_shared<Both>(Both{std::move(queues), std::move(remains)}),
                           std::move(future), hung_at);
}

Device DeviceResources::SubDevice(uint32_t compute_units) {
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
