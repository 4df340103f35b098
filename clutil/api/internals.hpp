#pragma once

#include "clutil/loop.hpp"
#include "clutil/program.hpp"
#include "clutil/runtime.hpp"
#include "executor/runtime_state.hpp"

namespace clutil::detail {

/// The library's way into its public types.
struct Internals {
  static Runtime MakeRuntime(std::shared_ptr<RuntimeState> state) {
    return {std::move(state), Internals()};
  }
  static Program MakeProgram(const Runtime& runtime,
                             std::shared_ptr<const CompiledProgram> program) {
    return {runtime.state_, std::move(program)};
  }
  static const LoopSettings& Of(const Loop& loop) { return loop.settings_; }
  static LoopSettings& Of(Loop& loop) { return loop.settings_; }
  static const std::shared_ptr<RuntimeState>& Of(const Runtime& runtime) { return runtime.state_; }
  static const std::shared_ptr<const LogicalKernel>& Of(const Kernel& kernel) {
    return kernel.kernel_;
  }
  static const std::shared_ptr<RuntimeState>& RuntimeOf(const Kernel& kernel) {
    return kernel.runtime_;
  }
  static const std::shared_ptr<const CompiledProgram>& Of(const Program& program) {
    return program.program_;
  }
  static const VariantSettings& Of(const Variant& variant) { return variant.settings_; }
};

/// With the runtime's analyser, unless another is given. Throws `Error` if no device can build it.
std::shared_ptr<const CompiledProgram> BuildFor(
    const RuntimeState& runtime, SourceTree source,
    const std::optional<Analyser>& analyser = std::nullopt);
/// Passes over a device that refuses a context, as a card in exclusive use does, unless all do.
std::vector<Device> OpenDevices(std::span<const DeviceInfo> wanted);
/// Throws `Error` if the options also select devices, or list one twice.
std::vector<Device> Adopted(const RuntimeOptions& options);
std::shared_ptr<RuntimeState> MakeState(std::vector<Device> devices, Settings settings,
                                        bool may_use_host);

}  // namespace clutil::detail
