#include "clutil/program.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "devices/calls.hpp"
#include "executor/runtime_state.hpp"
#include "program/logical_kernel.hpp"

namespace clutil {

const std::string& Kernel::name() const { return kernel_->name(); }

Handle<cl_kernel> Kernel::CreateHandle(const Device& device) const {
  for (const detail::KernelVariant& variant : kernel_->variants()) {
    if (!variant.compiled || !variant.Suits(device)) continue;
    const detail::CompiledProgram& program = variant.compiled->program();
    const auto position = std::ranges::find(program.devices(), device);
    const bool lacking =
        position != program.devices().end() &&
        !variant.compiled->signature(static_cast<size_t>(position - program.devices().begin()));
    if (lacking && kernel_->combined()) continue;
    return detail::Create("create kernel " + name(), clCreateKernel,
                          program.Plain(device)->program().get(), variant.compiled->name().c_str());
  }
  throw Error(fmt::format("kernel {} has no OpenCL variant for {}", name(), device.info().name));
}

Kernel Kernel::GetVariant(std::string_view name) const { return {runtime_, kernel_->Only(name)}; }

Kernel Program::GetKernel(std::string_view name) const {
  const auto kernel = std::make_shared<const detail::CompiledKernel>(program_, std::string(name));
  if (!runtime_->settings.in_cluster || !runtime_->devices.empty()) kernel->RequireBuild();
  return {runtime_, std::make_shared<detail::LogicalKernel>(kernel)};
}

std::vector<std::string> Program::KernelNames() const { return program_->KernelNames(); }

Handle<cl_program> Program::GetHandle(const Device& device) const {
  return program_->Plain(device)->program();
}

}  // namespace clutil
