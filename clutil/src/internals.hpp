#pragma once

#include "clutil/loop.hpp"
#include "clutil/program.hpp"
#include "clutil/runtime.hpp"

namespace clutil::detail {

/// The library's way into its public types.
struct Internals {
  static Runtime MakeRuntime(std::shared_ptr<RuntimeState> state) {
    return {std::move(state), Internals()};
  }
  static const LoopSettings& Of(const Loop& loop) { return loop.settings_; }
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

}  // namespace clutil::detail
