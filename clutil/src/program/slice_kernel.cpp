#include "clutil/src/program/slice_kernel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

namespace clutil::detail {
namespace {

std::string SliceKernel(const Signature& kernel) {
  std::vector<std::string> parameters;
  std::vector<std::string> shifts;
  std::vector<std::string> arguments;
  for (size_t i = 0; i < kernel.parameters.size(); ++i) {
    Parameter own = kernel.parameters[i];
    own.name = fmt::format("clutil_{}", i);
    if (!own.is_array()) {
      parameters.push_back(own.Declaration());
      arguments.push_back(own.name);
      continue;
    }
    // Going through `void*` needs no spelling of the type, which drivers do not always give.
    parameters.push_back(
        fmt::format("{}char* {} {}", own.qualifiers, own.restricted ? "restrict" : "", own.name));
    shifts.push_back(fmt::format("ulong {}_shift", own.name));
    arguments.push_back(fmt::format("({0}void*)({1} - {1}_shift)", own.qualifiers, own.name));
  }
  const std::string attribute = kernel.required_group[0] == 0
                                    ? ""
                                    : fmt::format("__attribute__((reqd_work_group_size({})))",
                                                  fmt::join(kernel.required_group, ", "));
  return fmt::format("__kernel {} void {}({}, {}) {{ {}({}); }}\n", attribute,
                     SliceKernelName(kernel.name), fmt::join(parameters, ", "),
                     fmt::join(shifts, ", "), kernel.name, fmt::join(arguments, ", "));
}

}  // namespace

std::string SliceKernelName(std::string_view kernel) {
  return fmt::format("clutil_slice_{}", kernel);
}

std::string SliceKernels(std::span<const Signature> kernels) {
  std::string source;
  for (const Signature& kernel : kernels) {
    // PoCL makes the `local` variables of a called kernel static, so all groups would share them.
    if (kernel.local_bytes == 0 && std::ranges::any_of(kernel.parameters, &Parameter::is_array)) {
      source += SliceKernel(kernel);
    }
  }
  return source;
}

}  // namespace clutil::detail
