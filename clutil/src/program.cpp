#include "clutil/program.hpp"

#include "clutil/src/program/compiled_program.hpp"
#include "devices/src/calls.hpp"

namespace clutil {

const std::string& Kernel::name() const { return kernel_->name(); }

Handle<cl_kernel> Kernel::CreateHandle(const Device& device) const {
  return detail::Create("create kernel " + name(), clCreateKernel,
                        kernel_->program().Plain(device)->program().get(), name().c_str());
}

Kernel Program::GetKernel(std::string_view name) const {
  return {runtime_, std::make_shared<detail::CompiledKernel>(program_, std::string(name))};
}

std::vector<std::string> Program::KernelNames() const { return program_->KernelNames(); }

Handle<cl_program> Program::GetHandle(const Device& device) const {
  return program_->Plain(device)->program();
}

}  // namespace clutil
