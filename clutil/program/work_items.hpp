#pragma once

#include <array>
#include <string>
#include <string_view>

#include "devices/source_tree.hpp"
#include "program/geometry.hpp"

namespace clutil::detail {

bool MentionsSubGroups(const SourceTree& source);

/// What a program can find out about the launch that it runs in.
struct WorkItemUse {
  bool position = false;    ///< Where the launch lies in the loop, as through `get_group_id`.
  bool size = false;        ///< The loop's size, as through `get_num_groups`.
  bool groups = false;      ///< The work-group size, as through `get_local_id`.
  bool dimensions = false;  ///< How many the loop has.

  /// A guess from the identifiers in the source. Token pasting can defeat it, so `Guards` makes
  /// the compiler check it.
  static WorkItemUse Guess(const SourceTree& source);
  static WorkItemUse All() { return {true, true, true, true}; }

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
  /// Whether those differ for a loop of another size or offset.
  bool built_for_size() const { return built_for_size_; }
  /// Adds the dimensions that carry the values to a launch.
  void Apply(NdRange& launch) const;

  /// Code to precede the source in a build with those options.
  static std::string Prelude(const SourceTree& source);
  /// The prelude or the options under other names, if the source has a prelude already. So has that
  /// of a program which uses the library under `clutil run`.
  static std::string ApartFrom(const SourceTree& source, std::string text);

 private:
  std::string options_;
  bool built_for_size_ = false;
  size_t spare_count_ = 0;
  std::array<size_t, 2> spare_offsets_{};
};

}  // namespace clutil::detail
