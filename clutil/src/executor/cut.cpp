#include "clutil/src/executor/cut.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "clutil/src/launch/fit.hpp"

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

// Returns the bytes to move into a window, which need no buffer.
uint64_t Lacking(const Placement::Request& request) {
  uint64_t bytes = 0;
  if (!request.array.read()) return bytes;
  for (Range part : request.array.resident()->Missing(request.pool().position(), request.bytes)) {
    bytes += part.size();
  }
  return bytes;
}

Needs NeedsOf(const BoundKernel& bound, Range indices) {
  WorkerPool& pool = bound.pool();
  Needs needs;
  for (const auto& [array, window] : bound.sliced()) {
    const Placement::Request request = bound.RequestFor(*array, indices);
    if (Placement::CanBeInPlace(request)) continue;
    if (window && window->Covers(request.bytes)) {
      const uint64_t lacking = Lacking(request);
      needs.moved += lacking;
      needs.staged_up += Transfer::StagingFor(array->Host({0, lacking}), bound.worker());
      continue;
    }
    const uint64_t span = BufferSpan(*array, request.bytes, bound.target()).size();
    const uint64_t staged = Transfer::StagingFor(array->Host(request.bytes), bound.worker());
    needs.moved += request.bytes.size();
    needs.allocated += pool.memory().buffers().Rounded(span);
    needs.staged_up += array->read() ? staged : 0;
    needs.staged_down += array->written() ? staged : 0;
    if (span > LargestBuffer(array->parameter(), pool.device().info())) needs.too_large = array;
  }
  return needs;
}

MemoryAmount Total(Needs needs, const BoundKernel& bound) {
  DeviceMemory& memory = bound.pool().memory();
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

Cut CutPiece(const BoundKernel& bound, Range rest, uint64_t most_moved) {
  Range piece = rest;
  Needs needs = NeedsOf(bound, piece);
  if (needs.moved == 0) return {piece, Total(needs, bound)};

  const Geometry& loop = bound.launch().loop();
  DeviceMemory& memory = bound.pool().memory();
  const uint64_t limit = memory.budget().limit().device;
  const uint64_t room = limit - std::min(limit, memory.budget().held());
  const uint64_t wieldy = std::min(kPieceBytes, memory.staging_window() / 2);
  const uint64_t filling = bound.pool().device().info().compute_units * kLeastItemsPerComputeUnit /
                           loop.items_per_index();
  const uint64_t preferred = bound.target().form->BestGrain(loop.grain, bound.target().groups);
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
