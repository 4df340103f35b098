#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "clutil/devices/device.hpp"
#include "clutil/devices/handle.hpp"

namespace clutil {
namespace detail {

class CompiledProgram;
struct Internals;
class LogicalKernel;
struct RuntimeState;

}  // namespace detail

/// A kernel on all of a runtime's devices. Thread-safe; copies are cheap and keep the runtime
/// alive.
class Kernel {
 public:
  Kernel(const Kernel&) = default;
  Kernel& operator=(const Kernel&) = default;

  const std::string& name() const;
  /// A new `cl_kernel` of the unmodified source, for the caller to set up and enqueue. Its
  /// work-item functions describe the caller's own launch, as in plain OpenCL. Of several
  /// variants, it is the first that was built for the device.
  Handle<cl_kernel> CreateHandle(const Device& device) const;
  /// A kernel with only this one of the variants that were given to `Runtime::Combine`. Throws
  /// `Error`, listing them, if there is none of that name.
  Kernel GetVariant(std::string_view name) const;

 private:
  friend class Program;
  friend class Runtime;
  friend struct detail::Internals;

  Kernel(std::shared_ptr<detail::RuntimeState> runtime,
         std::shared_ptr<const detail::LogicalKernel> kernel)
      : runtime_(std::move(runtime)), kernel_(std::move(kernel)) {}

  std::shared_ptr<detail::RuntimeState> runtime_;
  std::shared_ptr<const detail::LogicalKernel> kernel_;
};

/// A program built for all of a runtime's devices that can build it. Thread-safe; copies are cheap.
class Program {
 public:
  Program(const Program&) = default;
  Program& operator=(const Program&) = default;

  /// Throws `Error`, listing the kernels, if there is none of that name.
  Kernel GetKernel(std::string_view name) const;
  /// In alphabetical order.
  std::vector<std::string> KernelNames() const;
  /// The program for one device, as `Kernel::CreateHandle` uses it. Throws `Error`, with the build
  /// log, if that device could not build it.
  Handle<cl_program> GetHandle(const Device& device) const;

 private:
  friend class Runtime;
  friend struct detail::Internals;

  Program(std::shared_ptr<detail::RuntimeState> runtime,
          std::shared_ptr<const detail::CompiledProgram> program)
      : runtime_(std::move(runtime)), program_(std::move(program)) {}

  std::shared_ptr<detail::RuntimeState> runtime_;
  std::shared_ptr<const detail::CompiledProgram> program_;
};

}  // namespace clutil
