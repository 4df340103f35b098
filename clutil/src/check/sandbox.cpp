#include "clutil/src/check/sandbox.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "clutil/src/launch/fit.hpp"

namespace clutil::detail {

Sandbox::Sandbox(const Launch& launch, const Posting& posting, const Target& target,
                 std::span<const Specimen> specimens)
    : bound_(launch, posting, target), specimens_(specimens) {
  if (target.on_host()) return;
  const Device& device = bound_.pool().device();
  bound_.SetPlainArguments();
  if (bound_.writes_users_buffers()) {
    throw DriverError("the kernel writes to a PerDevice object, so it cannot be run twice");
  }
  for (const Specimen& specimen : specimens) {
    const cl_buffer_region region{specimen.proper().begin,
                                  std::max<size_t>(specimen.proper().size(), 1)};
    if (region.size >
        LargestBuffer(launch.signature().parameters[specimen.index()], device.info())) {
      throw DriverError(fmt::format("all of {} does not fit in one buffer", specimen.name()));
    }
    buffers_.push_back(Create("allocate a private buffer", clCreateBuffer, device.context(),
                              CL_MEM_READ_WRITE, specimen.all().size(), nullptr));
    arguments_.push_back(Create("allocate a private buffer", clCreateSubBuffer,
                                buffers_.back().get(), CL_MEM_READ_WRITE,
                                CL_BUFFER_CREATE_TYPE_REGION, &region));
    bound_.SetBuffer(specimen.index(), arguments_.back().get(), 0);
  }
}

Snapshot Sandbox::Run(Snapshot contents, std::span<const Range> chunks) const {
  if (bound_.target().on_host()) {
    RunOnHost(contents, chunks);
    return contents;
  }
  Worker& worker = bound_.worker();
  cl_command_queue queue = worker.compute_queue();
  const auto copy_all = [&](std::string_view action, auto call) {
    for (size_t i = 0; i < buffers_.size(); ++i) {
      Event::Enqueue(action, {}, call, queue, buffers_[i].get(), CL_FALSE, 0, contents[i].size(),
                     contents[i].data());
    }
  };
  const auto exclusive = worker.Exclusive();
  try {
    copy_all("upload", clEnqueueWriteBuffer);
    std::vector<Event> kernels;
    for (const Range chunk : chunks) {
      for (const NdRange& grid : bound_.target().form->Cover(chunk, bound_.target().groups)) {
        kernels.push_back(bound_.Enqueue(grid, {}));
      }
    }
    copy_all("download", clEnqueueReadBuffer);
    Drain(queue, worker.pool().quirks());
    for (const Event& kernel : kernels) worker.Await(kernel);
  } catch (...) {
    worker.Quiesce();
    throw;
  }
  return contents;
}

void Sandbox::RunOnHost(Snapshot& contents, std::span<const Range> chunks) const {
  HostArguments arguments(bound_.launch());
  for (size_t i = 0; i < specimens_.size(); ++i) {
    arguments[specimens_[i].index()] = &contents[i][specimens_[i].proper().begin];
  }
  for (const Range chunk : chunks)
    bound_.target().form->variant().host.call(chunk, arguments.data());
}

}  // namespace clutil::detail
