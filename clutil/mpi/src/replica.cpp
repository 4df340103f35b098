#include "mpi/replica.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "memory/changes.hpp"

namespace clutil::detail::mpi {
namespace {

// Of an array or a reduction; otherwise nothing.
HostBytes AllOf(const Argument& argument) {
  if (const auto* array = std::get_if<ArrayArgument>(&argument))
    return {array->data, {0, array->bytes}, array->run_bytes, array->pitch_bytes};
  const auto* sum = std::get_if<ReductionArgument>(&argument);
  return sum ? HostBytes{sum->data, {0, sum->bytes}} : HostBytes{};
}

// The most that any argument has of the array which that one is the first to be.
uint64_t LongestAlias(const LoopDescription& description, size_t first) {
  uint64_t bytes = 0;
  for (size_t i = first; i < description.sizes.size(); ++i) {
    if (description.aliases[i] == first) bytes = std::max(bytes, description.sizes[i]);
  }
  return bytes;
}

}  // namespace

Replica::Replica(std::vector<ClusterArgument> given, const LoopDescription& description, bool root)
    : given_(std::move(given)), root_(root), originals_(given_.size()) {
  for (size_t i = 0; i < given_.size(); ++i) {
    Argument& argument = arguments_.emplace_back(given_[i].argument);
    const uint64_t bytes = description.sizes[i];
    if (auto* value = std::get_if<ValueArgument>(&argument)) {
      value->bytes = description.values[i];
    } else if (auto* array = std::get_if<ArrayArgument>(&argument)) {
      if (array->resident != nullptr) {
        throw Error(fmt::format(
            "argument {} is an Array, which stays on one rank's devices; pass a vector", i));
      }
      const size_t first = description.aliases[i];
      if (!root && !given_[i].everywhere) {
        array->data =
            first == i ? Reserve(LongestAlias(description, i)) : AllOf(arguments_[first]).array;
        array->bytes = bytes;
        array->run_bytes = array->pitch_bytes = 0;
      }
      if (FirstAlias(arguments_, i) != first || given_[i].everywhere != given_[first].everywhere)
        throw Error(
            fmt::format("argument {} is the same array as another, but not on every rank", i));
    } else if (auto* sum = std::get_if<ReductionArgument>(&argument); sum && !root) {
      sum->data = Reserve(sum->bytes = bytes);
      for (uint64_t at = 0; at < bytes; at += sum->identity.size())
        std::ranges::copy(std::as_bytes(std::span(sum->identity)), sum->data + at);
    }
  }
}

std::byte* Replica::Reserve(uint64_t bytes) {
  return pages_.emplace_back(bytes, /*sparse=*/true).data();
}

HostBytes Replica::Part(size_t argument, Range bytes) const {
  HostBytes part = AllOf(arguments_[argument]);
  if (std::holds_alternative<ArrayArgument>(arguments_[argument])) part.bytes = bytes;
  return part;
}

HostBytes Replica::Results(size_t argument) const {
  return Part(argument, routes_[argument].writes);
}

std::vector<HostBytes> Replica::Locate(std::span<const Slice> slices) const {
  std::vector<HostBytes> parts;
  for (const Slice& slice : slices) parts.push_back(Part(slice.argument, slice.bytes));
  return parts;
}

// Ranks need not have the same in an `Out`, and what the kernel leaves of it must be the root's.
bool Replica::Lacks(size_t argument) const {
  const bool out = std::get<ArrayArgument>(arguments_[argument]).mode == ArrayArgument::Mode::kOut;
  return !root_ && (out || !given_[argument].everywhere);
}

bool Replica::IsLate(size_t argument) const {
  return Results(argument).size() > 0 &&
         (routes_[argument].whole ||
          std::holds_alternative<ReductionArgument>(arguments_[argument]));
}

bool Replica::HasLateResults() const {
  for (size_t i = 0; i < arguments_.size(); ++i) {
    if (IsLate(i)) return true;
  }
  return false;
}

RankError Replica::FindOverlap(std::span<const Route> routes) const {
  for (size_t i = 0; i < arguments_.size(); ++i) {
    if (Part(i, routes[i].writes).size() == 0) continue;
    for (size_t other = 0; other < arguments_.size(); ++other) {
      if (other == i || !MayOverlap(Part(i, routes[i].extent), Part(other, routes[other].extent)))
        continue;
      return {
          fmt::format("argument {} is an output that overlaps argument {}; give both the same "
                      "array, or parts that do not overlap",
                      i, other)};
    }
  }
  return {};
}

void Replica::Begin(const Layout& layout, Channel& channel) {
  routes_ = layout.routes;
  one_rank_ = layout.one_rank;
  stateful_ = !layout.footprint.program_state.empty();
  for (size_t i = 0; i < arguments_.size(); ++i) {
    const Route& route = routes_[i];
    // An output comes back whole, or is compared with the root's, so a rank's own will not do.
    if (route.whole && (!given_[i].everywhere || !route.writes.empty()))
      channel.Broadcast(Part(i, route.extent));
    if (!route.merged || !root_ || route.writes.empty()) continue;
    originals_[i].resize(route.writes.size());
    Results(i).PackInto(originals_[i].data());
  }
}

// In the order of the ranks, so that the same split gives the same bits.
RankError Replica::Collect(std::span<const int> ranks, Channel& channel) const {
  RankError first;
  for (const int rank : ranks) {
    for (size_t i = 0; i < arguments_.size(); ++i) {
      if (rank == kRoot || !IsLate(i)) continue;
      if (root_) {
        RankError error = Merge(i, rank, channel);
        if (!first.any()) first = std::move(error);
        continue;
      }
      MessageBatch batch;
      channel.Send(Results(i), kRoot, batch);
      channel.Await(batch);
    }
  }
  return first;
}

RankError Replica::Merge(size_t argument, int rank, Channel& channel) const {
  const HostBytes all = Results(argument);
  const bool replaced = routes_[argument].whole && !routes_[argument].merged;
  std::vector<std::byte> theirs(replaced ? 0 : all.size());
  MessageBatch batch;
  channel.Receive(replaced ? all : HostBytes::Of(theirs), rank, batch);
  channel.Await(batch);
  if (const auto* sum = std::get_if<ReductionArgument>(&arguments_[argument])) {
    try {
      sum->fold(sum->data, theirs.data(), sum->bytes / sum->type.size);
    } catch (...) {
      return RankError::Current(kRoot);
    }
  } else if (!replaced) {
    std::vector<std::byte> merged(all.size());
    all.PackInto(merged.data());
    MergeChanges(routes_[argument].reduction, originals_[argument].data(), theirs.data(),
                 merged.data(), merged.size());
    all.UnpackFrom(merged.data());
  }
  return {};
}

void Replica::ShareOutputs(Channel& channel) const {
  for (size_t i = 0; i < given_.size(); ++i) {
    if (!given_[i].everywhere || Results(i).size() == 0) continue;
    const bool sum = std::holds_alternative<ReductionArgument>(arguments_[i]);
    channel.Broadcast(sum ? AllOf(given_[i].argument) : Results(i));
  }
}

}  // namespace clutil::detail::mpi
