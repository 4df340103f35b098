#pragma once

#include <string>
#include <utility>

#include "devices/program_cache.hpp"
#include "devices/scan.hpp"

namespace clutil::detail {

/// Asks a driver what it has defined some names as, so that another compiler can be made to see the
/// same program. It costs no build of its own, and no launch unless one of them is defined.
class MacroProbe {
 public:
  explicit MacroProbe(Scan::Words names) : names_(std::move(names)) {}

  /// Code to precede all other in a build. Empty if there are no names.
  std::string Source() const;
  /// Directives that define the names as that build did. Takes the probe out of its signatures.
  std::string Run(BuiltProgram& built, const Device& device) const;

 private:
  std::string AllUndefined() const;

  Scan::Words names_;
};

}  // namespace clutil::detail
