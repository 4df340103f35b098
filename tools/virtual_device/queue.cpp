#include "virtual_device/queue.hpp"

#include <algorithm>
#include <map>
#include <span>

#include "devices/process.hpp"
#include "virtual_device/device.hpp"
#include "virtual_device/machine.hpp"
#include "virtual_device/memory.hpp"

namespace virtual_device {
namespace {

cl_command_queue CreateQueue(const Valid<Context>& context, cl_device_id device,
                             cl_command_queue_properties properties) {
  RequireDevice(device);
  Require((properties & ~kQueueProperties) == 0, CL_INVALID_VALUE);
  return std::make_shared<Queue>(context, properties)->Publish();
}

// It is of OpenCL 2.0, but programs that were compiled with today's headers call it unasked.
cl_command_queue CreateQueueWithProperties(const Valid<Context>& context, cl_device_id device,
                                           const cl_queue_properties* list) {
  const bool given = list != nullptr && list[0] != 0;
  Require(!given || (list[0] == CL_QUEUE_PROPERTIES && list[2] == 0), CL_INVALID_VALUE);
  return CreateQueue(context, device, given ? list[1] : 0);
}

void GetQueueInfo(const Valid<Queue>& queue, cl_command_queue_info name, Reply reply) {
  switch (name) {
    case CL_QUEUE_CONTEXT:
      return reply(queue->context->handle());
    case CL_QUEUE_DEVICE:
      return reply(TheDevice());
    case CL_QUEUE_REFERENCE_COUNT:
      return reply(queue->references());
    case CL_QUEUE_PROPERTIES:
      return reply(queue->properties);
    default:
      throw Refusal(CL_INVALID_VALUE);
  }
}

void FlushQueue(const Valid<Queue>& /*queue*/) {}

void FinishQueue(const Valid<Queue>& queue) {
  queue->Enqueue({.type = CL_COMMAND_MARKER, .blocking = true}, {});
}

template <cl_command_type Type>
void EnqueueEmpty(const Valid<Queue>& queue, EventArguments events) {
  queue->Enqueue({Type}, events);
}

void EnqueueMarker(const Valid<Queue>& queue, cl_event* event) {
  Require(event != nullptr, CL_INVALID_VALUE);
  queue->Enqueue({CL_COMMAND_MARKER}, {.event = event});
}

void EnqueueBarrier(const Valid<Queue>& queue) { queue->Enqueue({CL_COMMAND_BARRIER}, {}); }

void EnqueueWaitForEvents(const Valid<Queue>& queue, cl_uint count, const cl_event* list) {
  Require(count > 0 && list != nullptr, CL_INVALID_VALUE);
  const std::vector<Valid<Event>> events(list, list + count);
  queue->Enqueue({CL_COMMAND_BARRIER}, {count, list});
}

}  // namespace

void Queue::Enqueue(Command command, const EventArguments& events) {
  detail::RefuseAfterFork();
  for (const std::shared_ptr<Memory>& memory : command.uses)
    Require(memory->context == context, CL_INVALID_CONTEXT);
  Require((events.count == 0) == (events.wait_list == nullptr), CL_INVALID_EVENT_WAIT_LIST);
  std::vector<std::shared_ptr<Event>> waits;
  for (cl_event handle : std::span(events.wait_list, events.count)) {
    waits.push_back(Valid<Event>(handle, CL_INVALID_EVENT_WAIT_LIST));
    Require(waits.back()->context == context, CL_INVALID_CONTEXT);
  }
  const auto self = std::static_pointer_cast<Queue>(shared_from_this());
  const auto event = std::make_shared<Event>(context, self, command.type);
  const bool blocking = command.blocking;

  std::unique_lock lock(context->mutex);
  for (const std::shared_ptr<Event>& wait : waits) {
    if (!wait->ended()) wait->AddDependant(self);
  }
  pending_.push_back({std::move(command), event, std::move(waits)});
  event->Advance(CL_SUBMITTED);
  if (blocking) {
    event->Wait(lock);
    Require(event->status() == CL_COMPLETE, event->status());
  } else {
    Start();
  }
  if (events.event != nullptr) *events.event = event->Publish();
}

// A marker or a barrier with no wait list follows all that was enqueued before it.
std::deque<Queue::Pending>::iterator Queue::FirstReady() {
  const bool in_order = (properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
  for (auto next = pending_.begin(); next != pending_.end(); ++next) {
    const cl_command_type type = next->command.type;
    const bool follows_all =
        next->waits.empty() && (type == CL_COMMAND_MARKER || type == CL_COMMAND_BARRIER);
    if (follows_all ? next == pending_.begin() : std::ranges::all_of(next->waits, &Event::ended))
      return next;
    if (in_order || type == CL_COMMAND_BARRIER) break;
  }
  return pending_.end();
}

bool Queue::NextIsLaunch() {
  const std::scoped_lock lock(context->mutex);
  const auto next = FirstReady();
  return next != pending_.end() && next->command.type == CL_COMMAND_NDRANGE_KERNEL;
}

bool Queue::ReadsNext(const Memory& buffer) const {
  const std::scoped_lock lock(context->mutex);
  for (const Pending& next : pending_) {
    if (next.command.bytes_read == 0) break;
    if (next.command.uses.front().get() == &buffer && next.command.bytes_read > buffer.size / 2)
      return true;
  }
  return false;
}

void Queue::Start() {
  if (running_ || has_thread_ || FirstReady() == pending_.end()) return;
  Machine::Get().threads().Post(
      [this, self = shared_from_this(),
       under_way = std::make_shared<detail::UnderWay>(/*promised=*/true)] {
        std::unique_lock lock(context->mutex);
        while (RunNext(lock)) {
        }
        has_thread_ = false;
      });
  has_thread_ = true;
}

bool Queue::RunNext(std::unique_lock<std::mutex>& lock) {
  const auto ready = running_ ? pending_.end() : FirstReady();
  if (ready == pending_.end()) return false;
  Pending next = std::move(*ready);
  pending_.erase(ready);
  const auto failed = [](const std::shared_ptr<Event>& wait) { return wait->status() < 0; };
  const bool aborted = std::ranges::any_of(next.waits, failed);
  if (!aborted) next.event->Advance(CL_RUNNING);
  running_ = true;
  lock.unlock();
  const cl_int status =
      aborted ? CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST : Execute(next.command);
  next.command = {};  // outside the lock, as a buffer may have a callback for its end
  lock.lock();
  next.event->Advance(status);
  running_ = false;
  return true;
}

cl_int Queue::Execute(const Command& command) const try {
  if (context->failed) return CL_OUT_OF_RESOURCES;
  std::map<std::mutex*, std::unique_lock<std::mutex>> locks;  // in one order for all queues
  for (const std::shared_ptr<Memory>& memory : command.uses) locks[&memory->storage->mutex()];
  for (auto& [mutex, held] : locks) held = std::unique_lock(*mutex);
  if (command.work) command.work();
  return CL_COMPLETE;
} catch (const std::exception& error) {
  context->Fail(error.what());
  return CL_OUT_OF_RESOURCES;
}

void InstallQueues(cl_icd_dispatch& table) {
  table.clCreateCommandQueue = Entry<CreateQueue>();
  table.clCreateCommandQueueWithProperties = Entry<CreateQueueWithProperties>();
  table.clGetCommandQueueInfo = Entry<GetQueueInfo>();
  table.clRetainCommandQueue = Entry<RetainObject<Queue>>();
  table.clReleaseCommandQueue = Entry<ReleaseObject<Queue>>();
  table.clFlush = Entry<FlushQueue>();
  table.clFinish = Entry<FinishQueue>();
  table.clEnqueueMarkerWithWaitList = Entry<EnqueueEmpty<CL_COMMAND_MARKER>>();
  table.clEnqueueBarrierWithWaitList = Entry<EnqueueEmpty<CL_COMMAND_BARRIER>>();
  table.clEnqueueMarker = Entry<EnqueueMarker>();
  table.clEnqueueBarrier = Entry<EnqueueBarrier>();
  table.clEnqueueWaitForEvents = Entry<EnqueueWaitForEvents>();
}

}  // namespace virtual_device
