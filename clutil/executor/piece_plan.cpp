#include "executor/piece_plan.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "launch/fit.hpp"
#include "scheduler/rounding.hpp"

namespace clutil::detail {
namespace {

// Bounds staging memory and lets a long chunk overlap its own transfers. At 8 bytes an item it is
// four times what fills the widest GPU.
constexpr uint64_t kPieceBytes = 32 << 20;
// Where items are large, filling the device matters more than that bound.
constexpr uint64_t kLeastItemsPerComputeUnit = 256;

// What a piece would take.
struct Needs {
  uint64_t moved = 0;
  uint64_t allocated = 0;
  uint64_t staged_up = 0;
  uint64_t staged_down = 0;
  const SlicedArray* too_large = nullptr;  // for one buffer
};

Needs NeedsOf(const BoundKernel& bound, Range indices) {
  DeviceResources& resources = bound.resources();
  Needs needs;
  for (const auto& [array, window, wrapper] : bound.sliced()) {
    if (wrapper) continue;
    Placement::Request request = bound.RequestFor(*array, indices);
    if (Placement::CanBeInPlace(request)) continue;
    if (!window || !window->Covers(request.span())) {
      const uint64_t span = BufferSpan(*array, request.span(), bound.target()).size();
      needs.allocated += resources.memory().buffers().Rounded(span);
      if (span > LargestBuffer(array->parameter(), resources.device().info()))
        needs.too_large = array;
    } else if (const ResidentArray* resident = array->resident()) {
      request.bytes =
          request.read ? resident->Missing(resources.position(), request.bytes) : RangeSet();
      request.writes.clear();
    }
    const HostBytes host = array->Host({});
    needs.moved += Count(request.bytes);
    needs.staged_up += request.read ? Transfer::StagingFor(host, request.bytes, bound.queues()) : 0;
    needs.staged_down += Transfer::StagingFor(host, request.writes, bound.queues());
  }
  return needs;
}

MemoryAmount Total(Needs needs, const BoundKernel& bound) {
  DeviceMemory& memory = bound.resources().memory();
  for (size_t i = 0; i < bound.launch().arguments().size(); ++i) {
    if (const ReductionArgument* reduction = bound.launch().reduction(i)) {
      needs.allocated += memory.buffers().Rounded(reduction->bytes);
      needs.staged_down += memory.staging().Rounded(reduction->bytes);
    }
  }
  const uint64_t window = memory.staging_window();
  return {needs.allocated, std::min(needs.staged_up, window) + std::min(needs.staged_down, window)};
}

}  // namespace

PiecePlan PlanPiece(const BoundKernel& bound, Range rest, uint64_t most_moved) {
  const Geometry& loop = bound.launch().loop();
  const uint64_t most = bound.resources().quirks().launch_limit / loop.items_per_index();
  Range piece = Front(rest, std::max(loop.grain, RoundDown(most, loop.grain)));
  Needs needs = NeedsOf(bound, piece);
  if (needs.moved == 0) return {piece, Total(needs, bound)};

  DeviceMemory& memory = bound.resources().memory();
  const uint64_t limit = memory.budget().limit().device;
  const uint64_t room = limit - std::min(limit, memory.budget().held());
  const uint64_t wieldy = std::min(kPieceBytes, memory.staging_window() / 2);
  const uint64_t filling = bound.resources().device().info().compute_units *
                           kLeastItemsPerComputeUnit / loop.items_per_index();
  const uint64_t preferred = bound.target().layout->BestGrain(loop.grain, bound.target().groups);
  const auto should_halve = [&] {
    // A smaller piece saves nothing in a buffer of full size, or in one that is mostly rounding.
    const bool crowded = bound.target().entry->sliced && needs.allocated > room / kPipelineDepth &&
                         needs.moved > needs.allocated / 4;
    const bool unwieldy = needs.moved > wieldy && piece.size() / 2 >= filling;
    return piece.size() > loop.grain &&
           (needs.too_large || crowded || unwieldy || needs.moved > most_moved);
  };
  while (should_halve()) {
    const uint64_t half = DivideRoundingUp(piece.size(), 2);
    piece.end = piece.begin + RoundUp(half, half > preferred ? preferred : loop.grain);
    needs = NeedsOf(bound, piece);
  }
  if (needs.too_large) {
    throw DriverError(fmt::format("the slice of {} for indices [{}, {}) exceeds the largest buffer",
                                  needs.too_large->parameter().name, piece.begin, piece.end),
                      CL_INVALID_BUFFER_SIZE);
  }
  return {piece, Total(needs, bound), needs.moved};
}

}  // namespace clutil::detail
