#include "clutil/src/program/work_items.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "clutil_kernels.hpp"

namespace clutil::detail {
namespace {

struct Function {
  std::string_view name;
  WorkItemUse use;
};

constexpr Function kFunctions[] = {
    {"get_global_offset", {.position = true}},
    {"get_global_linear_id", {.position = true}},
    {"get_global_size", {.position = true, .size = true}},
    {"get_group_id", {.position = true, .groups = true}},
    {"get_num_groups", {.position = true, .size = true, .groups = true}},
    {"get_local_id", {.groups = true}},
    {"get_local_size", {.groups = true}},
    {"get_local_linear_id", {.groups = true}},
    {"get_enqueued_local_size", {.groups = true}},
};

// How the names begin of functions whose results depend on who else is in the group.
constexpr std::string_view kCollectives[] = {
    "work_group_a", "work_group_broadcast", "work_group_reduce", "work_group_scan",
    "sub_group_",   "get_sub_group_",       "intel_sub_group_",  "get_num_sub_groups"};

constexpr std::string_view kGuard = "clutil_unforeseen_work_item_function";

}  // namespace

WorkItemUse WorkItemUse::Guess(const SourceTree& source) {
  WorkItemUse use;
  for (const Function& function : kFunctions) {
    if (!source.Mentions(function.name)) continue;
    use.position |= function.use.position;
    use.size |= function.use.size;
    use.groups |= function.use.groups;
  }
  use.groups |= std::ranges::any_of(kCollectives, [&](auto name) { return source.Mentions(name); });
  return use;
}

std::string WorkItemUse::Guards() const {
  std::string guards;
  for (const auto& [name, use] : kFunctions) {
    if (use.position > position || use.size > size || use.groups > groups) {
      guards += fmt::format("#undef {0}\n#define {0} ({1})\n", name, kGuard);
    }
  }
  return guards;
}

bool WorkItemUse::GuardFailed(std::string_view build_log) {
  return build_log.find(kGuard) != std::string_view::npos;
}

LoopEncoding::LoopEncoding(WorkItemUse use, const Geometry& loop) {
  if (!use.position) return;
  const uint64_t size = loop.Padded(loop.split());
  spare_offsets_ = {size, loop.first};
  if (loop.first == 0 && loop.dimensions <= 2) {
    options_ = "-DCLUTIL_IN_ONE_SPARE_DIMENSION";
    spare_count_ = 1;
  } else if (loop.dimensions == 1) {
    options_ = "-DCLUTIL_IN_TWO_SPARE_DIMENSIONS";
    spare_count_ = 2;
  } else {
    options_ = fmt::format("-DCLUTIL_SPLIT={} -DCLUTIL_FIRST={}UL -DCLUTIL_SIZE={}UL", loop.split(),
                           loop.first, use.size ? size : 0);
  }
}

void LoopEncoding::Apply(NdRange& launch) const {
  for (size_t i = 0; i < spare_count_; ++i) launch.offset[launch.dimensions++] = spare_offsets_[i];
}

std::string_view LoopEncoding::Prelude() { return kernels::kWorkItems.text(); }

}  // namespace clutil::detail
