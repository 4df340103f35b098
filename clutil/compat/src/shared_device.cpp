#include "compat/shared_device.hpp"

#include <fmt/core.h>

#include <utility>

#include "compat/info.hpp"
#include "devices/process.hpp"

namespace clutil::compat {
namespace {

using detail::Check, detail::Query;

cl_int StatusOf(cl_event event) {
  return Query<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

cl_command_queue QueueOf(cl_event event) {
  return Query<cl_command_queue>(clGetEventInfo, event, CL_EVENT_COMMAND_QUEUE);
}

Stage ChunkRecord::*StageOf(cl_event event) {
  switch (Query<cl_command_type>(clGetEventInfo, event, CL_EVENT_COMMAND_TYPE)) {
    case CL_COMMAND_WRITE_BUFFER:
    case CL_COMMAND_WRITE_IMAGE:
      return &ChunkRecord::upload;
    case CL_COMMAND_READ_BUFFER:
    case CL_COMMAND_READ_IMAGE:
      return &ChunkRecord::download;
    default:
      return &ChunkRecord::kernel;
  }
}

}  // namespace

SharedDevice::SharedDevice(Device device, size_t number)
    : device_(std::move(device)),
      quirks_(detail::QuirksOf(device_.info())),
      info_(InfoOf(device_.id())),
      number_(number),
      queues_{Queue(device_), Queue(device_)} {}

void SharedDevice::UseQueue(size_t number) {
  if (number >= kQueues)
    throw Error(fmt::format("there is no queue {}; a device has 0 and 1", number));
  current_queue_ = number;
}

void SharedDevice::Load(const detail::BuiltProgram& built) {
  for (const detail::Signature& signature : built.signatures) {
    kernels_[signature.name] = {detail::Create("create a kernel", clCreateKernel,
                                               built.program.get(), signature.name.c_str()),
                                signature.parameters};
  }
}

SharedDevice::Entry& SharedDevice::KernelNamed(const std::string& name) {
  if (const auto found = kernels_.find(name); found != kernels_.end()) return found->second;
  std::string names;
  for (const auto& kernel : kernels_) names.append(names.empty() ? "" : ", ").append(kernel.first);
  throw Error(
      fmt::format("there is no kernel \"{}\"; {}", name,
                  names.empty() ? "InitializeDevices has built none" : "there are " + names));
}

std::unique_lock<std::mutex> SharedDevice::Exclusive() const {
  detail::RefuseAfterFork();
  return quirks_.synchronous ? std::unique_lock(exclusive_) : std::unique_lock<std::mutex>();
}

void SharedDevice::Enqueue(std::string_view action, std::span<const clUtil::Memory* const> objects,
                           const Command& command) {
  const auto exclusive = Exclusive();
  std::vector<cl_event> waits;
  for (const clUtil::Memory* object : objects) {
    cl_event last = object->getLastAccess();
    const cl_int status = last != nullptr ? StatusOf(last) : CL_COMPLETE;
    if (status == CL_COMPLETE) continue;
    // Some drivers would wait for a failed command for ever.
    if (status < 0) object->setLastAccess(nullptr);
    Check(std::min(status, CL_SUCCESS), fmt::format("{}, as the access before it failed", action));
    if (QueueOf(last) != nullptr && QueueOf(last) != queue()) detail::Flush(QueueOf(last));
    waits.push_back(last);
  }
  const detail::Clock::time_point now = detail::Clock::now();
  cl_event event = nullptr;
  Check(command(queue(), static_cast<cl_uint>(waits.size()), waits.empty() ? nullptr : waits.data(),
                &event),
        action);
  const auto owned = Handle<cl_event>::Adopt(event);
  for (const clUtil::Memory* object : objects) object->setLastAccess(event);
  Follow(owned, now, std::string(action));
  detail::Flush(queue());
}

void SharedDevice::Follow(Handle<cl_event> event, detail::Clock::time_point enqueued,
                          std::string action) {
  const std::scoped_lock lock(mutex_);
  while (!running_.empty() && Retire(running_.front())) running_.pop_front();
  running_.push_back({std::move(event), enqueued, std::move(action)});
}

// Returns whether the command has ended.
bool SharedDevice::Retire(const Running& command) {
  cl_event event = command.event.get();
  const cl_int status = StatusOf(event);
  if (status < 0 && failure_.empty()) {
    failure_ =
        fmt::format("{} failed to {}: {}", info_.Name, command.action, detail::StatusName(status));
  }
  if (status != CL_COMPLETE || !profiling_) return status <= CL_COMPLETE;
  if (const std::optional<detail::Period> period = detail::PeriodOf(event, command.enqueued)) {
    profile_.push_back({QueueOf(event) == queues_[1].get() ? 1U : 0U, StageOf(event), *period});
  }
  return true;
}

void SharedDevice::Flush() const {
  const auto exclusive = Exclusive();
  for (const Queue& queue : queues_) detail::Flush(queue.get());
}

void SharedDevice::Finish() {
  Flush();
  std::string failure;
  for (const Queue& queue : queues_) {
    const auto exclusive = Exclusive();
    try {
      detail::Drain(queue.get(), quirks_);
    } catch (const Error& error) {
      detail::FinishWhateverFailed(queue.get());
      failure = fmt::format("{}: {}", info_.Name, error.what());
    }
  }
  const std::scoped_lock lock(mutex_);
  std::erase_if(running_, [&](const Running& command) { return Retire(command); });
  if (!failure_.empty()) failure = std::exchange(failure_, {});
  if (!failure.empty()) throw Error(failure);
}

void SharedDevice::StartProfile() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(running_, [&](const Running& command) { return Retire(command); });
  profiling_ = true;
}

}  // namespace clutil::compat
