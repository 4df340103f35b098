#include "launch/footprints.hpp"

#include <algorithm>
#include <optional>
#include <vector>

#include "launch/array_plan.hpp"

namespace clutil::detail {
namespace {

std::vector<footprint::Call::Argument> ArgumentsOf(std::span<const Argument> arguments) {
  std::vector<footprint::Call::Argument> all(arguments.size());
  for (size_t i = 0; i < all.size(); ++i) {
    if (const auto* value = std::get_if<ValueArgument>(&arguments[i])) all[i].value = value->bytes;
    if (const auto* array = std::get_if<ArrayArgument>(&arguments[i])) all[i].bytes = array->bytes;
    if (const auto* sum = std::get_if<ReductionArgument>(&arguments[i])) all[i].bytes = sum->bytes;
  }
  return all;
}

class FootprintUnion {
 public:
  FootprintUnion(const Geometry& loop, std::span<const Argument> arguments, Range running)
      : loop_(loop), arguments_(arguments), running_(running) {}

  bool empty() const { return !all_; }

  /// As each device sees it that has this signature, or any with so many parameters.
  void AddVariant(const KernelVariant& variant, const Geometry& grid, const Signature* signature) {
    const CompiledKernel& kernel = *variant.compiled;
    std::vector<const footprint::Summary*> seen;
    for (size_t device = 0; device < kernel.program().devices().size(); ++device) {
      const Signature* const own = kernel.signature(device);
      if (own == nullptr || own->parameters.size() != arguments_.size()) continue;
      if ((signature != nullptr && own != signature) ||
          std::ranges::count(seen, kernel.summary(device)) > 0)
        continue;
      const footprint::Summary& summary = *seen.emplace_back(kernel.summary(device));
      Add(summary, grid, variant.tile[loop_.split()]);
      if (!summary.why_unknown.empty() && kernel.program().source().Mentions("printf"))
        all_->effect = "the program may call printf";
    }
  }

  void Add(const footprint::Summary& summary, const Geometry& grid, uint64_t tile) {
    footprint::Call call = CallOf(loop_, grid, tile, arguments_);
    call.running = running_;
    KernelFootprint one = FindFootprint(summary, call);
    all_ ? all_->AddAlternative(one) : static_cast<void>(all_ = std::move(one));
  }

  KernelFootprint Take() && { return std::move(*all_); }

 private:
  const Geometry& loop_;
  std::span<const Argument> arguments_;
  Range running_;
  std::optional<KernelFootprint> all_;
};

}  // namespace

footprint::Call CallOf(const Geometry& loop, const Geometry& grid, uint64_t tile,
                       std::span<const Argument> arguments) {
  footprint::Call call{.work_dim = grid.dimensions + grid.dropped,
                       .offset = grid.offset,
                       .group = grid.group,
                       .arguments = ArgumentsOf(arguments),
                       .split = loop.split(),
                       .loop = loop.indices(),
                       .tile = tile,
                       .running = loop.indices()};
  for (uint32_t d = 0; d < 3; ++d) call.size[d] = grid.Padded(d);
  return call;
}

KernelFootprint FootprintOf(const LogicalKernel& kernel, const std::list<VariantLayout>& layouts,
                            const Geometry& loop, std::span<const Argument> arguments,
                            Range running) {
  FootprintUnion all(loop, arguments, running);
  for (const VariantLayout& layout : layouts) {
    if (layout.usable() && layout.variant().compiled)
      all.AddVariant(layout.variant(), layout.grid(), &layout.signature());
  }
  for (const KernelVariant& sibling : kernel.siblings()) {
    try {
      if (all.empty() && sibling.compiled) all.AddVariant(sibling, GridOf(sibling, loop), nullptr);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it cannot cover this loop
    }
  }
  if (all.empty())
    all.Add({.why_unknown = "no OpenCL variant shows what the C++ touches"}, loop, 1);
  return std::move(all).Take();
}

std::string FootprintKey(const LogicalKernel& kernel, const std::list<VariantLayout>& layouts,
                         const Geometry& loop, std::span<const Argument> arguments) {
  std::string key;
  key.reserve(512);
  const auto add = [&](const auto&... values) {
    (key.append(reinterpret_cast<const char*>(&values), sizeof values), ...);
  };
  add(loop.dimensions, loop.split(), loop.dropped, loop.size, loop.offset, loop.group, loop.grain,
      loop.uncut);
  for (const VariantLayout& layout : layouts) {
    add(layout.usable() && layout.variant().compiled ? &layout.signature() : nullptr,
        layout.usable(), layout.grid().group);
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    add(static_cast<uint8_t>(arguments[i].index()));
    if (const auto* value = std::get_if<ValueArgument>(&arguments[i])) {
      if (kernel.FootprintDependsOn(i)) key += value->bytes;
    } else if (const auto* array = std::get_if<ArrayArgument>(&arguments[i])) {
      add(array->mode, array->type.size, array->bytes, array->pattern, array->elements_each,
          array->halo_before, array->halo_after, array->resident != nullptr,
          FirstAlias(arguments, i));
    } else if (const auto* sum = std::get_if<ReductionArgument>(&arguments[i])) {
      add(sum->bytes);
    }
  }
  return key;
}

}  // namespace clutil::detail
