#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "devices/signature.hpp"
#include "launch/groups.hpp"
#include "virtual_device/memory.hpp"
#include "virtual_device/program.hpp"
#include "virtual_device/sampler.hpp"

namespace virtual_device {

/// A kernel of a built program, with no arguments.
struct KernelFunction {
  KernelFunction(const clutil::Program& program, const std::string& name);

  clutil::Kernel kernel;
  const clutil::detail::Signature* signature = nullptr;
  clutil::detail::GroupLimits groups;  ///< What every member allows.
  /// The first member that has it, and its own object, which answers queries.
  cl_device_id member = nullptr;
  clutil::Handle<cl_kernel> real;
};

struct Kernel : ObjectOf<cl_kernel, CL_INVALID_KERNEL> {
  struct Unset {};
  struct LocalBytes {
    size_t count;
  };
  /// A value is its bytes. As OpenCL says, a kernel does not keep its arguments alive.
  using Argument = std::variant<Unset, std::string, LocalBytes, std::nullptr_t,
                                std::weak_ptr<Memory>, std::weak_ptr<Sampler>>;

  Kernel(std::shared_ptr<Program> owner, std::shared_ptr<const KernelFunction> own);
  ~Kernel() override { --program->kernels; }

  /// Of its variables and its arguments.
  uint64_t LocalMemory() const;

  const std::shared_ptr<Program> program;
  const std::shared_ptr<const KernelFunction> function;
  std::vector<Argument> arguments;
};

}  // namespace virtual_device
