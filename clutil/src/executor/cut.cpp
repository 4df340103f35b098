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
  const SlicedArray* too_large = nullptr;  // for one buffer
};

Needs NeedsOf(const BoundKernel& bound, Range indices) {
  WorkerPool& pool = bound.worker().pool();
  Needs needs;
  for (const SlicedArray* array : bound.sliced()) {
    const Range bytes = array->Bytes(indices);
    if (Placement::CanBeInPlace(*array, bytes, bound.target(), pool)) continue;
    const uint64_t span = BufferSpan(*array, bytes, bound.target()).size();
    needs.moved += bytes.size();
    needs.allocated += pool.buffers().Rounded(span);
    if (span > LargestBuffer(array->parameter(), pool.device().info())) needs.too_large = array;
  }
  return needs;
}

uint64_t ReductionBytes(const BoundKernel& bound) {
  uint64_t bytes = 0;
  for (size_t i = 0; i < bound.launch().arguments().size(); ++i) {
    if (const ReductionArgument* reduction = bound.launch().reduction(i)) {
      bytes += bound.worker().pool().buffers().Rounded(reduction->bytes);
    }
  }
  return bytes;
}

}  // namespace

Cut CutPiece(const BoundKernel& bound, Range rest) {
  const Geometry& loop = bound.launch().loop();
  WorkerPool& pool = bound.worker().pool();
  const uint64_t capacity = pool.buffers().capacity();
  const uint64_t room = capacity - std::min(capacity, bound.lasting_bytes());
  const uint64_t filling =
      pool.device().info().compute_units * kLeastItemsPerComputeUnit / loop.items_per_index();
  const uint64_t preferred = PreferredGrain(loop, bound.target().groups);

  Range piece = rest;
  Needs needs = NeedsOf(bound, piece);
  const auto should_halve = [&] {
    // Memory that no smaller piece would save is left to `depth`.
    const bool crowded = bound.target().entry->sliced && needs.allocated > room / kPipelineDepth &&
                         needs.moved > needs.allocated / 4;
    const bool unwieldy = needs.moved > kPieceBytes && piece.size() / 2 >= filling;
    return piece.size() > loop.grain && (needs.too_large || crowded || unwieldy);
  };
  while (should_halve()) {
    const uint64_t half = DivideUp(piece.size(), 2);
    piece.end = piece.begin + RoundUp(half, half > preferred ? preferred : loop.grain);
    needs = NeedsOf(bound, piece);
  }
  if (needs.too_large) {
    throw Error(fmt::format("the slice of {} for indices [{}, {}) exceeds the largest buffer",
                            needs.too_large->parameter().name, piece.begin, piece.end),
                CL_INVALID_BUFFER_SIZE);
  }
  const uint64_t each = std::max<uint64_t>(1, needs.allocated + ReductionBytes(bound));
  return {piece, std::clamp<size_t>(room / each, 1, kPipelineDepth)};
}

}  // namespace clutil::detail
