#include "program/binary.hpp"

#include <utility>

#include "devices/calls.hpp"
#include "program/slice_kernel.hpp"

namespace clutil::detail {

Binary::Binary(BuiltProgram built, const Device& device)
    : built_(std::move(built)), device_(device.id()) {}

const Binary::Entry& Binary::EntryFor(const std::string& kernel) {
  const std::scoped_lock lock(mutex_);
  if (const auto known = entries_.find(kernel); known != entries_.end()) return known->second;

  const std::string twin = SliceKernelName(kernel);
  const bool sliced = built_.generated.find(' ' + twin + '(') != std::string::npos;
  const std::string& name = sliced ? twin : kernel;
  auto object = Create("create a kernel", clCreateKernel, program().get(), name.c_str());
  const auto max_group_size =
      Query<size_t>(clGetKernelWorkGroupInfo, object.get(), device_, CL_KERNEL_WORK_GROUP_SIZE);
  const Entry& entry = entries_[kernel] = {name, sliced, max_group_size};
  idle_[&entry].push_back(std::move(object));
  return entry;
}

Handle<cl_kernel> Binary::Borrow(const Entry& entry) {
  const std::scoped_lock lock(mutex_);
  std::vector<Handle<cl_kernel>>& idle = idle_[&entry];
  if (idle.empty()) {
    return Create("create a kernel", clCreateKernel, program().get(), entry.name.c_str());
  }
  Handle<cl_kernel> kernel = std::move(idle.back());
  idle.pop_back();
  return kernel;
}

void Binary::GiveBack(const Entry& entry, Handle<cl_kernel> kernel) {
  const std::scoped_lock lock(mutex_);
  idle_[&entry].push_back(std::move(kernel));
}

}  // namespace clutil::detail
