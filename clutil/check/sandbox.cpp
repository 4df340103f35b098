#include "check/sandbox.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "launch/fit.hpp"

namespace clutil::detail {

Sandbox::Sandbox(const Launch& launch, const DeviceAssignment& assignment, const Target& target,
                 std::span<const GuardedCopy> copies)
    : bound_(launch, assignment, target), copies_(copies) {
  if (target.on_host()) return;
  const Device& device = bound_.resources().device();
  bound_.SetPlainArguments();
  if (bound_.has_effects()) {
    throw DriverError("the kernel does more than write its arrays, so it cannot be run twice");
  }
  for (const GuardedCopy& guarded : copies) {
    const cl_buffer_region region{guarded.proper().begin,
                                  std::max<size_t>(guarded.proper().size(), 1)};
    if (region.size >
        LargestBuffer(launch.signature().parameters[guarded.index()], device.info())) {
      throw DriverError(fmt::format("all of {} does not fit in one buffer", guarded.name()));
    }
    buffers_.push_back(Create("allocate a private buffer", clCreateBuffer, device.context(),
                              CL_MEM_READ_WRITE, guarded.all().size(), nullptr));
    arguments_.push_back(Create("allocate a private buffer", clCreateSubBuffer,
                                buffers_.back().get(), CL_MEM_READ_WRITE,
                                CL_BUFFER_CREATE_TYPE_REGION, &region));
    for (const size_t index : guarded.parameters())
      bound_.SetBuffer(index, guarded.proper().empty() ? nullptr : arguments_.back().get(), 0);
  }
}

Snapshot Sandbox::Run(Snapshot contents, Range indices) const {
  if (bound_.target().on_host()) {
    RunOnHost(contents, indices);
    return contents;
  }
  QueueSet& queues = bound_.queues();
  cl_command_queue queue = queues.compute_queue();
  const auto copy_all = [&](std::string_view action, auto call) {
    for (size_t i = 0; i < buffers_.size(); ++i) {
      Event::Enqueue(action, {}, call, queue, buffers_[i].get(), CL_FALSE, 0, contents[i].size(),
                     contents[i].data());
    }
  };
  const auto exclusive = queues.Exclusive();
  try {
    copy_all("upload", clEnqueueWriteBuffer);
    std::vector<Event> kernels;
    for (const NdRange& grid : bound_.target().layout->Cover(indices, bound_.target().groups))
      kernels.push_back(bound_.Enqueue(grid, {}));
    copy_all("download", clEnqueueReadBuffer);
    Drain(queue, queues.resources().quirks());
    for (const Event& kernel : kernels) queues.Await(kernel);
  } catch (...) {
    queues.Quiesce();
    throw;
  }
  return contents;
}

void Sandbox::RunOnHost(Snapshot& contents, Range indices) const {
  HostArguments arguments(bound_.launch());
  for (size_t i = 0; i < copies_.size(); ++i) {
    for (const size_t index : copies_[i].parameters())
      arguments[index] = &contents[i][copies_[i].proper().begin];
  }
  bound_.target().layout->variant().host.call(indices, arguments.data());
}

}  // namespace clutil::detail
