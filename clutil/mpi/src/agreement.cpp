#include "mpi/agreement.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "devices/digest.hpp"

namespace clutil::detail::mpi {
namespace {

// The ranks whose reasons an error lists.
constexpr size_t kRanksListed = 8;

std::string Placing(bool everywhere, uint64_t bytes) {
  return everywhere ? fmt::format("Everywhere with {} bytes", bytes) : "on the root";
}

// Vectors and structs may have padding, so they cannot be compared.
std::string Clause(const ValueArgument& value, bool /*everywhere*/) {
  if (value.type.size != value.type.lane_size) return fmt::format("{} bytes", value.type.size);
  const std::vector<uint8_t> bytes(value.bytes.rbegin(), value.bytes.rend());
  return fmt::format("the value 0x{:02x}", fmt::join(bytes, ""));
}

std::string Clause(const ArrayArgument& array, bool everywhere) {
  constexpr std::array kModes{"In", "Out", "InOut", "a bare array"};
  constexpr std::array kPatterns{"no promise", "per item",  "PerIndex", "PerGroup",
                                 "Whole",      "Scattered", "Mapped"};
  std::string text = fmt::format(
      "{} of {}-byte elements {}, {}", kModes.at(static_cast<size_t>(array.mode)), array.type.size,
      Placing(everywhere, array.bytes), kPatterns.at(static_cast<size_t>(array.pattern)));
  if (array.elements_each != 0) text += fmt::format("({})", array.elements_each);
  if (array.halo_before != 0 || array.halo_after != 0)
    text += fmt::format(", Halo({}, {})", array.halo_before, array.halo_after);
  return text;
}

std::string Clause(const ReductionArgument& sum, bool everywhere) {
  return fmt::format("Reduce of {}-byte elements {}", sum.type.size,
                     Placing(everywhere, sum.bytes));
}

std::string Clause(const LocalArgument& local, bool /*everywhere*/) {
  return fmt::format("Local of {} elements of {} bytes", local.count, local.type.size);
}

std::string Clause(const PerDeviceArgument& /*own*/, bool /*everywhere*/) { return "PerDevice"; }

// Ranks may have the same files in different folders.
std::string DigestOf(const LogicalKernel& kernel) {
  std::string all;
  for (const KernelVariant& variant : kernel.variants()) {
    all += variant.name;
    if (variant.compiled) all += variant.compiled->program().source().DigestOfTexts();
  }
  return Digest(all);
}

}  // namespace

std::vector<Argument> WithoutPlacing(std::span<const ClusterArgument> arguments) {
  std::vector<Argument> plain(arguments.size());
  std::ranges::transform(arguments, plain.begin(), &ClusterArgument::argument);
  return plain;
}

LoopDescription DescribeLoop(const LoopSettings& loop, const LogicalKernel& kernel,
                             std::span<const ClusterArgument> arguments) {
  const auto shape = [&](const Extent& sizes) {
    return fmt::to_string(fmt::join(std::span(sizes).first(loop.dimensions), " x "));
  };
  LoopDescription description{
      {fmt::format("a loop of {}", shape(loop.size)),
       fmt::format("an Offset of {}",
                   fmt::join(std::span(loop.offset).first(loop.dimensions), ", ")),
       loop.group ? "a WorkGroup of " + shape(*loop.group) : "no WorkGroup",
       fmt::format("kernel {}", kernel.name()),
       fmt::format("source and options with the digest {}", DigestOf(kernel)),
       fmt::format("{} arguments", arguments.size())}};
  for (const ClusterArgument& given : arguments) {
    const auto clause = [&](const auto& argument) { return Clause(argument, given.everywhere); };
    description.clauses.push_back(fmt::format("as argument {}: {}", description.sizes.size(),
                                              std::visit(clause, given.argument)));
    const auto* array = std::get_if<ArrayArgument>(&given.argument);
    const auto* sum = std::get_if<ReductionArgument>(&given.argument);
    const auto* value = std::get_if<ValueArgument>(&given.argument);
    description.sizes.push_back(array ? array->bytes : sum ? sum->bytes : 0);
    description.values.push_back(value ? value->bytes : "");
  }
  const std::vector<Argument> plain = WithoutPlacing(arguments);
  for (size_t i = 0; i < plain.size(); ++i)
    description.aliases.push_back(
        std::holds_alternative<ArrayArgument>(plain[i]) ? FirstAlias(plain, i) : i);
  description.deadline = loop.deadline;
  return description;
}

void RequireSame(const LoopDescription& own, const LoopDescription& roots) {
  const auto [ours, theirs] = std::ranges::mismatch(own.clauses, roots.clauses);
  if (ours == own.clauses.end() || theirs == roots.clauses.end()) return;
  throw Error(
      fmt::format("it disagrees on the loop: it has {}, and the root has {}", *ours, *theirs));
}

void DescribeAbility(const Launch& launch, const RuntimeState& runtime, Offer& offer) {
  offer.devices.clear();
  offer.stuck = true;
  for (size_t i = 0; i < launch.devices(); ++i) {
    const DeviceInfo& device = launch.device(i).info();
    offer.devices.push_back(device.name);
    if (launch.FirstTarget(i) == nullptr) continue;
    offer.only_cpus &= device.type == DeviceType::kCpu;
    offer.stuck &= runtime.resources[i]->health().Stuck();
    offer.compute_units += runtime.resources[i]->compute_units();
  }
  offer.grain = launch.loop().grain;
  for (const VariantLayout& layout : launch.layouts()) {
    if (layout.usable()) offer.group_limit = std::min(offer.group_limit, layout.grid().group_limit);
  }
  if (std::ranges::any_of(launch.arguments(), IsPerGroup)) offer.group = launch.loop().group;
  offer.layout = {launch.plan().found, launch.plan().grain,
                  std::vector<Route>(launch.arguments().size()), launch.one_device()};
  for (const SlicedArray& array : launch.arrays()) {
    offer.layout.routes[array.plan().parameters.front()] = {
        array.extent(), array.all_writes(), array.whole(), array.merged(), array.plan().reduction};
  }
}

// A kernel that can observe its groups gets the largest that suit a rank's devices. All ranks must
// use the same, and the smallest of them suits all.
Agreement Reconcile(std::span<const Offer> offers, const std::string& kernel) {
  Agreement agreement;
  std::set<uint64_t> limits;
  std::set<Extent> groups;
  std::string reasons;
  for (size_t rank = 0; rank < offers.size(); ++rank) {
    const Offer& offer = offers[rank];
    if (offer.error.any()) return {offer.error};
    if (!offer.left_out.empty()) {
      if (rank < kRanksListed) reasons += fmt::format("\n  rank {}: {}", rank, offer.left_out);
      continue;
    }
    agreement.grain = std::lcm(agreement.grain, offer.grain);
    if (groups.empty()) {
      agreement.layout = offer.layout;
    } else if (offer.layout.footprint != agreement.layout.footprint ||
               offer.layout.grain != agreement.layout.grain) {
      agreement.layout.footprint.AddAlternative(offer.layout.footprint);
      agreement.layout.grain = std::gcd(agreement.layout.grain, offer.layout.grain);
      agreement.layouts_differ = true;
    }
    limits.insert(offer.group_limit);
    groups.insert(offer.group);
  }
  if (groups.empty())
    return {{fmt::format("no rank can run kernel {}:{}", kernel, reasons), CL_DEVICE_NOT_FOUND}};
  if (groups.size() > 1) {
    return {{fmt::format("kernel {} has other groups on some ranks than on others, so PerGroup "
                         "needs Loop::WorkGroup",
                         kernel),
             CL_INVALID_WORK_GROUP_SIZE}};
  }
  if (limits.size() > 1) agreement.group_limit = *limits.begin();
  return agreement;
}

}  // namespace clutil::detail::mpi
