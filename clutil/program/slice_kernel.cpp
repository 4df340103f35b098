#include "program/slice_kernel.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "program/work_items.hpp"

namespace clutil::detail {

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
  // LLVM's AMD back end aborts on a call to a kernel that is not inlined.
  return fmt::format("__kernel __attribute__((flatten)) {} void {}({}, {}) {{ {}({}); }}\n",
                     attribute, SliceKernelName(kernel.name), fmt::join(parameters, ", "),
                     fmt::join(shifts, ", "), kernel.name, fmt::join(arguments, ", "));
}

std::string SliceKernelName(std::string_view kernel) {
  return fmt::format("clutil_slice_{}", kernel);
}

// The attributes of a called kernel do not apply, and a driver need not report them all. PoCL makes
// its `local` variables static, so that all groups would share them.
bool TakesSliceKernel(const Signature& kernel, const SourceTree& source) {
  return kernel.local_bytes == 0 && !kernel.other_attributes && !MentionsSubGroups(source) &&
         std::ranges::any_of(kernel.parameters, &Parameter::is_array);
}

}  // namespace clutil::detail
