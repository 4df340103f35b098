#include "mpi/allotment.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

namespace clutil::detail::mpi {
namespace {

/// The ranks that could use each thing of each host.
template <class Thing>
using Rivals = std::map<std::pair<std::string, Thing>, std::vector<size_t>>;

// What few ranks can use goes first, each to the one of them that has least.
template <class Thing, class Give, class Count>
void Assign(const Rivals<Thing>& alternatives, const Give& give, const Count& count) {
  std::vector<std::pair<Thing, std::vector<size_t>>> order;
  order.reserve(alternatives.size());
  for (const auto& [key, ranks] : alternatives) order.emplace_back(key.second, ranks);
  std::ranges::stable_sort(order, {}, [](const auto& entry) { return entry.second.size(); });
  for (const auto& [thing, ranks] : order) give(std::ranges::min(ranks, {}, count), thing);
}

}  // namespace

std::vector<HostResources> Allot(std::span<const HostResources> wishes) {
  std::vector<HostResources> given;
  Rivals<std::string> devices;
  Rivals<uint32_t> cores;
  for (const HostResources& wish : wishes) {
    for (const HostResources::Device& device : wish.devices) {
      if (!device.shared) devices[{wish.host, device.identity}].push_back(given.size());
    }
    for (const uint32_t core : wish.cores) cores[{wish.host, core}].push_back(given.size());
    given.push_back({wish.host});
  }
  Assign(
      devices, [&](size_t rank, const std::string& id) { given[rank].devices.push_back({id}); },
      [&](size_t rank) { return given[rank].devices.size(); });
  // Where cores are too few for all, they go to ranks that have no device of their own.
  Assign(
      cores, [&](size_t rank, uint32_t core) { given[rank].cores.push_back(core); },
      [&](size_t rank) { return std::pair(given[rank].cores.size(), given[rank].devices.size()); });
  for (size_t rank = 0; rank < given.size(); ++rank) {
    for (const HostResources::Device& device : wishes[rank].devices) {
      if (device.shared && !given[rank].cores.empty()) given[rank].devices.push_back(device);
    }
  }
  return given;
}

}  // namespace clutil::detail::mpi
