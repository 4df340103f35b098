#include "clutil/mpi/src/replica.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "clutil/src/memory/scatter.hpp"

namespace clutil::detail::mpi {
namespace {

using Mode = ArrayArgument::Mode;
using Pattern = ArrayArgument::Pattern;

// Of an array or a reduction; otherwise nothing.
HostBytes AllOf(const Argument& argument) {
  if (const auto* array = std::get_if<ArrayArgument>(&argument))
    return {array->data, {0, array->bytes}, array->run_bytes, array->pitch_bytes};
  const auto* sum = std::get_if<ReductionArgument>(&argument);
  return sum ? HostBytes{sum->data, {0, sum->bytes}} : HostBytes{};
}

bool IsOutput(const Argument& argument, Pattern pattern) {
  const auto* array = std::get_if<ArrayArgument>(&argument);
  return array && array->mode != Mode::kIn && array->pattern == pattern;
}

bool IsLate(const Argument& argument) {
  return std::holds_alternative<ReductionArgument>(argument) ||
         IsOutput(argument, Pattern::kWhole) || IsOutput(argument, Pattern::kScattered);
}

}  // namespace

Replica::Replica(std::vector<ClusterArgument> given, const Terms& terms, bool root)
    : given_(std::move(given)), root_(root), originals_(given_.size()) {
  for (size_t i = 0; i < given_.size(); ++i) {
    Argument& argument = arguments_.emplace_back(given_[i].argument);
    const uint64_t bytes = terms.sizes[i];
    if (auto* value = std::get_if<ValueArgument>(&argument)) {
      value->bytes = terms.values[i];
    } else if (auto* array = std::get_if<ArrayArgument>(&argument)) {
      if (array->resident != nullptr) {
        throw Error(fmt::format(
            "argument {} is an Array, which stays on one rank's devices; pass a vector", i));
      }
      if (!Lacks(i)) continue;
      array->data = Reserve(array->bytes = bytes);
      array->run_bytes = array->pitch_bytes = 0;
    } else if (auto* sum = std::get_if<ReductionArgument>(&argument); sum && !root) {
      sum->data = Reserve(sum->bytes = bytes);
      for (uint64_t at = 0; at < bytes; at += sum->identity.size())
        std::ranges::copy(std::as_bytes(std::span(sum->identity)), sum->data + at);
    }
  }
  for (size_t i = 0; i < given_.size() && root; ++i) {
    if (!IsOutput(arguments_[i], Pattern::kScattered) || terms.sizes[i] == 0) continue;
    originals_[i].resize(terms.sizes[i]);
    AllOf(arguments_[i]).PackInto(originals_[i].data());
  }
}

std::byte* Replica::Reserve(uint64_t bytes) {
  return pages_.emplace_back(bytes, /*sparse=*/true).data();
}

std::vector<HostBytes> Replica::Locate(std::span<const Slice> slices) const {
  std::vector<HostBytes> parts;
  for (const Slice& slice : slices)
    parts.emplace_back(AllOf(arguments_[slice.argument])).bytes = slice.bytes;
  return parts;
}

bool Replica::HasWholeOutput() const {
  return std::ranges::any_of(arguments_,
                             [](const Argument& one) { return IsOutput(one, Pattern::kWhole); });
}

bool Replica::HasLateResults() const { return std::ranges::any_of(arguments_, IsLate); }

Trouble Replica::FindOverlap(std::span<const Range> extents) const {
  const auto touched = [&](size_t i) {
    HostBytes part = AllOf(arguments_[i]);
    if (std::holds_alternative<ArrayArgument>(arguments_[i])) part.bytes = extents[i];
    return part;
  };
  for (size_t i = 0; i < arguments_.size(); ++i) {
    const auto* array = std::get_if<ArrayArgument>(&arguments_[i]);
    if (array && array->mode == Mode::kIn) continue;
    for (size_t other = 0; other < arguments_.size(); ++other) {
      if (other == i || !MayOverlap(touched(i), touched(other))) continue;
      return {
          fmt::format("argument {} is an output that overlaps argument {}; use separate "
                      "arrays, or one parameter passed as InOut",
                      i, other)};
    }
  }
  return {};
}

void Replica::ShareWholeInputs(Channel& channel) const {
  for (size_t i = 0; i < arguments_.size(); ++i) {
    const auto* array = std::get_if<ArrayArgument>(&arguments_[i]);
    if (array == nullptr) continue;
    const bool read = array->pattern == Pattern::kWhole && array->mode != Mode::kOut;
    // Changes are found by comparing with the root's copy, so a rank's own will not do.
    if (array->pattern == Pattern::kScattered || (read && !given_[i].everywhere))
      channel.Broadcast(AllOf(*array));
  }
}

// In the order of the ranks, so that the same split gives the same bits.
Trouble Replica::Collect(std::span<const int> ranks, Channel& channel) const {
  Trouble first;
  for (const int rank : ranks) {
    for (size_t i = 0; i < arguments_.size(); ++i) {
      if (rank == kRoot || !IsLate(arguments_[i]) || AllOf(arguments_[i]).size() == 0) continue;
      if (root_) {
        Trouble trouble = Merge(i, rank, channel);
        if (!first.any()) first = std::move(trouble);
        continue;
      }
      Shipment shipment;
      channel.Send(AllOf(arguments_[i]), kRoot, shipment);
      channel.Await(shipment);
    }
  }
  return first;
}

Trouble Replica::Merge(size_t argument, int rank, Channel& channel) const {
  const HostBytes all = AllOf(arguments_[argument]);
  const bool replaced = IsOutput(arguments_[argument], Pattern::kWhole);
  std::vector<std::byte> theirs(replaced ? 0 : all.size());
  Shipment shipment;
  channel.Receive(replaced ? all : HostBytes::Of(theirs), rank, shipment);
  channel.Await(shipment);
  if (const auto* sum = std::get_if<ReductionArgument>(&arguments_[argument])) {
    try {
      sum->fold(sum->data, theirs.data(), sum->bytes / sum->type.size);
    } catch (...) {
      return Trouble::Current(kRoot);
    }
  } else if (!replaced) {
    std::vector<std::byte> merged(all.size());
    all.PackInto(merged.data());
    KeepChanges(originals_[argument].data(), theirs.data(), merged.data(), merged.size());
    all.UnpackFrom(merged.data());
  }
  return {};
}

void Replica::ShareOutputs(std::span<const Range> extents, Channel& channel) const {
  for (size_t i = 0; i < given_.size(); ++i) {
    const auto* array = std::get_if<ArrayArgument>(&given_[i].argument);
    if (!given_[i].everywhere || (array && array->mode == Mode::kIn)) continue;
    HostBytes part = AllOf(given_[i].argument);
    if (array) part.bytes = extents[i];
    channel.Broadcast(part);
  }
}

}  // namespace clutil::detail::mpi
