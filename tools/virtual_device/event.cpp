#include "virtual_device/event.hpp"

#include <algorithm>
#include <chrono>
#include <span>

#include "devices/process.hpp"
#include "virtual_device/machine.hpp"
#include "virtual_device/queue.hpp"

namespace virtual_device {
namespace {

cl_ulong Nanoseconds() {
  const std::chrono::nanoseconds now = std::chrono::steady_clock::now().time_since_epoch();
  return static_cast<cl_ulong>(now.count());
}

cl_event CreateUserEvent(const Valid<Context>& context) {
  const auto event = std::make_shared<Event>(context, nullptr, CL_COMMAND_USER);
  event->Advance(CL_SUBMITTED);
  return event->Publish();
}

void SetUserEventStatus(const Valid<Event>& event, cl_int status) {
  Require(!event->queue, CL_INVALID_EVENT);
  Require(status <= CL_COMPLETE, CL_INVALID_VALUE);
  const std::scoped_lock lock(event->context->mutex);
  Require(!event->ended(), CL_INVALID_OPERATION);
  event->Advance(status);
}

void SetEventCallback(const Valid<Event>& event, cl_int status, Event::Callback callback,
                      void* data) {
  Require(callback != nullptr && status >= CL_COMPLETE && status <= CL_SUBMITTED, CL_INVALID_VALUE);
  const std::scoped_lock lock(event->context->mutex);
  event->AddCallback(status, callback, data);
}

void WaitForEvents(cl_uint count, const cl_event* list) {
  Require(count > 0 && list != nullptr, CL_INVALID_VALUE);
  const std::vector<Valid<Event>> events(list, list + count);
  const std::shared_ptr<Context>& context = events.front()->context;
  for (const Valid<Event>& event : events) Require(event->context == context, CL_INVALID_CONTEXT);
  std::unique_lock lock(context->mutex);
  for (const Valid<Event>& event : events) event->Wait(lock);
  for (const Valid<Event>& event : events)
    Require(event->status() == CL_COMPLETE, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

void GetEventInfo(const Valid<Event>& event, cl_event_info name, Reply reply) {
  const std::scoped_lock lock(event->context->mutex);
  switch (name) {
    case CL_EVENT_COMMAND_QUEUE:
      return reply(event->queue ? event->queue->handle() : nullptr);
    case CL_EVENT_CONTEXT:
      return reply(event->context->handle());
    case CL_EVENT_COMMAND_TYPE:
      return reply(event->type);
    case CL_EVENT_COMMAND_EXECUTION_STATUS:
      return reply(event->status());
    case CL_EVENT_REFERENCE_COUNT:
      return reply(event->references());
    default:
      throw Refusal(CL_INVALID_VALUE);
  }
}

void GetEventProfilingInfo(const Valid<Event>& event, cl_profiling_info name, Reply reply) {
  const std::scoped_lock lock(event->context->mutex);
  Require(event->queue && event->queue->profiled() && event->status() == CL_COMPLETE,
          CL_PROFILING_INFO_NOT_AVAILABLE);
  switch (name) {
    case CL_PROFILING_COMMAND_QUEUED:
      return reply(event->TimeOf(CL_QUEUED));
    case CL_PROFILING_COMMAND_SUBMIT:
      return reply(event->TimeOf(CL_SUBMITTED));
    case CL_PROFILING_COMMAND_START:
      return reply(event->TimeOf(CL_RUNNING));
    case CL_PROFILING_COMMAND_END:
      return reply(event->TimeOf(CL_COMPLETE));
    default:
      throw Refusal(CL_INVALID_VALUE);
  }
}

}  // namespace

Event::Event(std::shared_ptr<Context> owner, std::shared_ptr<Queue> own_queue, cl_command_type kind)
    : context(std::move(owner)), queue(std::move(own_queue)), type(kind) {
  if (queue && queue->profiled()) times_.back() = Nanoseconds();
}

void Event::Advance(cl_int status) {
  if (queue && queue->profiled())
    std::fill_n(times_.begin(), status_, Nanoseconds());  // also for each status that is skipped
  status_ = status;
  PostCallbacks();
  if (!ended()) return;
  context->progress.notify_all();
  for (const std::weak_ptr<Queue>& dependant : std::exchange(dependants_, {})) {
    if (const std::shared_ptr<Queue> waiting = dependant.lock()) waiting->Start();
  }
}

void Event::AddCallback(cl_int status, Callback callback, void* data) {
  callbacks_.emplace(status, std::pair(callback, data));
  PostCallbacks();
}

void Event::PostCallbacks() {
  while (!callbacks_.empty() && callbacks_.begin()->first >= status_) {
    const auto due = callbacks_.extract(callbacks_.begin());
    const cl_int told = status_ < 0 ? status_ : due.key();
    Machine::Get().callbacks().Post(
        [this, self = shared_from_this(), call = due.mapped(), told,
         under_way = std::make_shared<detail::UnderWay>(/*promised=*/true)] {
          const detail::LibraryCode code;  // it may call `exit`
          call.first(handle(), told, call.second);
        });
  }
}

void Event::Wait(std::unique_lock<std::mutex>& lock) const {
  while (!ended()) {
    if (!queue || !queue->RunNext(lock)) context->progress.wait(lock);
  }
  if (queue) queue->Start();
}

void InstallEvents(cl_icd_dispatch& table) {
  table.clCreateUserEvent = Entry<CreateUserEvent>();
  table.clSetUserEventStatus = Entry<SetUserEventStatus>();
  table.clSetEventCallback = Entry<SetEventCallback>();
  table.clWaitForEvents = Entry<WaitForEvents>();
  table.clGetEventInfo = Entry<GetEventInfo>();
  table.clGetEventProfilingInfo = Entry<GetEventProfilingInfo>();
  table.clRetainEvent = Entry<RetainObject<Event>>();
  table.clReleaseEvent = Entry<ReleaseObject<Event>>();
}

}  // namespace virtual_device
