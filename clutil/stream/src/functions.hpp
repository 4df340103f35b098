#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>

#include "clutil/stream/src/listing.hpp"
#include "clutil/stream/src/partition.hpp"

namespace clutil::detail::stream {

/// The address space in which a tape is.
using SpaceOf = std::function<std::string_view(size_t tape)>;

/// Whether a work-item has a copy of a filter's state while it runs.
bool IsPrivate(const FilterVariable& state);

/// Writes the functions of filters and clusters. OpenCL C 1.2 needs one for each combination of
/// address spaces.
class Functions {
 public:
  /// Writes what the filters declare, and their constant arrays.
  Functions(const Network& network, Listing& listing);

  /// Returns the name of a function for one firing. It takes a pointer into each of the cluster's
  /// inputs and outputs, and to each variable of its state.
  std::string Define(const Cluster& cluster, const SpaceOf& space_of);

 private:
  std::string DefineFilter(size_t node, std::string_view from, std::string_view to);
  void Fire(size_t node, uint64_t firings, const std::string& function);
  void Deal(const Actor& node);
  std::string ConstantName(const FilterSettings& filter, const FilterVariable& constant) const;

  const Network& network_;
  Listing& listing_;
  std::map<const FilterSettings*, size_t> numbers_;  // its first node
  std::set<std::string> defined_;
};

}  // namespace clutil::detail::stream
