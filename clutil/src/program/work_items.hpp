#pragma once

#include <array>
#include <string>
#include <string_view>

#include "clutil/src/launch/geometry.hpp"
#include "devices/src/source_tree.hpp"

namespace clutil::detail {

/// What a program can find out about the launch that it runs in.
struct WorkItemUse {
  bool position = false;  ///< Where the launch lies in the loop, as through `get_group_id`.
  bool size = false;      ///< The loop's size, as through `get_num_groups`.
  bool groups = false;    ///< The work-group size, as through `get_local_id`.

  /// A guess from the identifiers in the source. Token pasting can defeat it, so `Guards` makes
  /// the compiler check it.
  static WorkItemUse Guess(const SourceTree& source);
  static WorkItemUse All() { return {true, true, true}; }

  /// Code to precede the source, which fails the build if it calls a function ruled out here.
  std::string Guards() const;
  static bool GuardFailed(std::string_view build_log);
};

/// How a kernel is told about the whole loop; see work_items.cl.
class LoopEncoding {
 public:
  LoopEncoding(WorkItemUse use, const Geometry& loop);

  /// The build options that select it. Empty if the program needs no telling.
  const std::string& options() const { return options_; }
  /// Adds the dimensions that carry the values to a launch.
  void Apply(NdRange& launch) const;

  /// Code to precede the source in a build with those options.
  static std::string_view Prelude();

 private:
  std::string options_;
  size_t spare_count_ = 0;
  std::array<size_t, 2> spare_offsets_{};
};

}  // namespace clutil::detail
