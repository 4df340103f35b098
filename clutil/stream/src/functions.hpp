#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "stream/listing.hpp"
#include "stream/partition.hpp"

namespace clutil::detail::stream {

/// The address space in which a tape is.
using SpaceOf = std::function<std::string_view(size_t tape)>;

/// Whether a work-item has a copy of a filter's state while it runs.
bool IsPrivate(const FilterVariable& state);

/// Writes the functions of filters and clusters. OpenCL C 1.2 needs one for each combination of
/// address spaces.
class Functions {
 public:
  /// Writes the filters' types and constant arrays.
  Functions(const Network& network, Listing& listing);

  /// Returns the name of a function for one firing. It takes a pointer into each of the cluster's
  /// inputs and outputs, and to each variable of its state. One that is `guarded` takes, before the
  /// state, a limit for each node and the number of this firing; a filter's firings from its limit
  /// on are left out, and give zeros.
  std::string Define(const Cluster& cluster, const SpaceOf& space_of, bool guarded);
  /// Writes all of the user's source. It comes last, so that its macros reach nothing else.
  void DefineFilters();

 private:
  std::string DeclareFilter(size_t node, std::string_view from, std::string_view to);
  void DefineFilter(const FilterSettings& filter, const std::string& signature);
  void Fire(size_t node, uint64_t firings, const std::string& function,
            std::optional<size_t> limit);
  void Deal(const Actor& node);
  std::string ConstantName(const FilterSettings& filter, const FilterVariable& constant) const;

  const Network& network_;
  Listing& listing_;
  std::map<const FilterSettings*, size_t> numbers_;  // its first node
  std::set<std::string> defined_;
  std::vector<std::pair<const FilterSettings*, std::string>> prototypes_;
};

}  // namespace clutil::detail::stream
