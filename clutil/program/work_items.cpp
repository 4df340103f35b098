#include "program/work_items.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "clutil_kernels.hpp"

namespace clutil::detail {
namespace {

struct Function {
  std::string_view name;
  WorkItemUse use;
};

constexpr Function kFunctions[] = {
    {"get_work_dim", {.dimensions = true}},
    {"get_global_offset", {.position = true}},
    {"get_global_linear_id", {.position = true, .size = true}},
    {"get_global_size", {.position = true, .size = true}},
    {"get_group_id", {.position = true, .groups = true}},
    {"get_num_groups", {.position = true, .size = true, .groups = true}},
    {"get_local_id", {.groups = true}},
    {"get_local_size", {.groups = true}},
    {"get_local_linear_id", {.groups = true}},
    {"get_enqueued_local_size", {.groups = true}},
};

// How the names begin of functions whose results depend on who else is in the group.
constexpr std::string_view kCollectives[] = {"work_group_a", "work_group_broadcast",
                                             "work_group_reduce", "work_group_scan"};
constexpr std::string_view kOfSubGroups[] = {"sub_group_",         "get_sub_group_",
                                             "get_max_sub_group_", "get_num_sub_groups",
                                             "intel_sub_group_",   "intel_reqd_sub_group_"};

constexpr std::string_view kGuard = "clutil_unforeseen_work_item_function";

}  // namespace

bool MentionsSubGroups(const SourceTree& source) {
  return std::ranges::any_of(kOfSubGroups, [&](auto name) { return source.Mentions(name); });
}

WorkItemUse WorkItemUse::Guess(const SourceTree& source) {
  if (source.open_ended()) return All();
  WorkItemUse use;
  for (const Function& function : kFunctions) {
    if (!source.Mentions(function.name)) continue;
    use.position |= function.use.position;
    use.size |= function.use.size;
    use.groups |= function.use.groups;
    use.dimensions |= function.use.dimensions;
  }
  use.groups |= MentionsSubGroups(source) ||
                std::ranges::any_of(kCollectives, [&](auto name) { return source.Mentions(name); });
  return use;
}

std::string WorkItemUse::Guards() const {
  std::string guards;
  for (const auto& [name, use] : kFunctions) {
    if (use.position > position || use.size > size || use.groups > groups ||
        use.dimensions > dimensions) {
      guards += fmt::format("#undef {0}\n#define {0} ({1})\n", name, kGuard);
    }
  }
  return guards;
}

bool WorkItemUse::GuardFailed(std::string_view build_log) {
  return build_log.find(kGuard) != std::string_view::npos;
}

LoopEncoding::LoopEncoding(WorkItemUse use, const Geometry& loop) {
  const uint32_t dropped = use.dimensions ? loop.dropped : 0;
  if (loop.uncut || (!use.position && dropped == 0)) return;
  const uint64_t size = loop.Padded(loop.split());
  spare_offsets_ = {size, loop.first()};
  if (loop.first() == 0 && loop.dimensions <= 2) {
    options_ = "-DCLUTIL_IN_ONE_SPARE_DIMENSION";
    spare_count_ = 1;
  } else if (loop.dimensions == 1) {
    options_ = "-DCLUTIL_IN_TWO_SPARE_DIMENSIONS";
    spare_count_ = 2;
  } else {
    options_ = fmt::format("-DCLUTIL_SPLIT={} -DCLUTIL_FIRST={}UL -DCLUTIL_SIZE={}UL", loop.split(),
                           loop.first(), use.size ? size : 0);
    built_for_size_ = use.size || loop.first() != 0;
  }
  if (loop.other_split) {
    options_ += spare_count_ > 0 ? " -DCLUTIL_SPLIT=0" : "";
    options_ += fmt::format(" -DCLUTIL_LAST={}", loop.last());
  }
  if (dropped != 0) options_ += fmt::format(" -DCLUTIL_DROPPED={}", dropped);
}

void LoopEncoding::Apply(NdRange& launch) const {
  for (size_t i = 0; i < spare_count_; ++i) launch.offset[launch.dimensions++] = spare_offsets_[i];
}

std::string LoopEncoding::Prelude(const SourceTree& source) {
  const auto redefined = [&](const Function& function) { return source.MayDefine(function.name); };
  const bool contested =
      std::ranges::any_of(kFunctions, redefined) || source.MayDefine("get_global_id");
  return ApartFrom(source, fmt::format("#define CLUTIL_NAMES_CONTESTED {:d}\n{}", contested,
                                       kernels::kWorkItems.text()));
}

std::string LoopEncoding::ApartFrom(const SourceTree& source, std::string text) {
  if (!source.Mentions("CLUTIL_NAMES_CONTESTED")) return text;
  boost::replace_all(text, "clutil_", "clutil_outer_");
  boost::replace_all(text, "CLUTIL_", "CLUTIL_OUTER_");
  return text;
}

}  // namespace clutil::detail
