#include "clutil/src/executor/piece.hpp"

#include <algorithm>
#include <utility>

namespace clutil::detail {

Piece::Piece(BoundKernel& bound, const Cut& cut, const Stopwatch& stopwatch)
    : bound_(bound),
      cut_(cut),
      stopwatch_(stopwatch),
      upload_(bound.worker(), Transfer::Direction::kUp, stopwatch),
      download_(bound.worker(), Transfer::Direction::kDownAtOnce, stopwatch) {
  bound.worker().tether().Await([&] { grant_ = bound.pool().memory().budget().Admit(cut.needs); });
  if (bound.target().groups.cpu) on_cpu_ = bound.pool().memory().host().CountCpuPiece();
}

Piece::~Piece() {
  if (!idle_) Abort();
}

Piece::Damage Piece::Abort() noexcept {
  if (!std::exchange(idle_, true)) bound_.worker().Quiesce();
  if (kernels_.empty() || bound_.worker().tether().cut()) return {};
  Damage damage{.uncertain = bound_.writes_users_buffers(), .ruined = bound_.SpoilOutputs()};
  for (const Placement& placement : placements_) {
    if (placement.copied() && !download_.touched_host()) continue;
    placement.Settle(false);
    damage.uncertain |= placement.array().updated() && !placement.in_window();
  }
  return damage;
}

void Piece::Start() {
  PlaceArrays();
  PlacePartials();
  LaunchKernels();
  ReturnResults();
}

Placement Piece::Place(const BoundKernel::Sliced& sliced) {
  const Placement::Request request = bound_.RequestFor(*sliced.array, cut_.indices);
  if (std::optional<Placement> in_place = Placement::InPlace(request)) return std::move(*in_place);
  if (sliced.window && sliced.window->Covers(request.bytes)) {
    return Placement::InWindow(request, *sliced.window, upload_);
  }
  return Placement::Copied(request, upload_);
}

void Piece::PlaceArrays() {
  placements_.reserve(bound_.sliced().size());
  for (const BoundKernel::Sliced& sliced : bound_.sliced()) {
    const Placement& placement = placements_.emplace_back(Place(sliced));
    bound_.SetBuffer(sliced.array->index(), placement.buffer(), placement.start());
  }
}

void Piece::PlacePartials() {
  for (size_t i = 0; i < bound_.launch().arguments().size(); ++i) {
    const ReductionArgument* reduction = bound_.launch().reduction(i);
    if (reduction == nullptr) continue;
    cl_mem buffer = nullptr;
    if (reduction->bytes > 0) {
      partials_.push_back({i, bound_.pool().memory().buffers().Take(reduction->bytes),
                           std::vector<std::byte>(reduction->bytes)});
      buffer = partials_.back().block->buffer.get();
      upload_.Fill(buffer, reduction->bytes, reduction->identity);
    }
    bound_.SetBuffer(i, buffer, 0);
  }
}

void Piece::LaunchKernels() {
  const Event uploaded = upload_.Flush();
  const Launches grids = bound_.target().form->Cover(cut_.indices, bound_.target().groups);
  bound_.worker().tether().Await([&] {
    for (const NdRange& grid : grids) kernels_.push_back(bound_.Enqueue(grid, uploaded));
    Flush(bound_.worker().compute_queue());
  });
}

void Piece::ReturnResults() {
  for (const Placement& placement : placements_) {
    Event mapped = placement.Return(bound_.worker(), download_, kernels_.back());
    if (mapped) mapped_ = std::move(mapped);
  }
  for (Partial& partial : partials_) {
    download_.Copy(HostBytes::Of(partial.result), partial.block->buffer.get(), 0, kernels_.back());
  }
  if (mapped_) Flush(bound_.worker().compute_queue());
  download_.Flush();
}

void Piece::Await() {
  // The last command first, so that this thread wakes once.
  download_.Wait();
  bound_.worker().Await(mapped_);
  for (size_t i = kernels_.size(); i > 0; --i) bound_.worker().Await(kernels_[i - 1]);
  upload_.Wait();
  idle_ = true;
}

void Piece::Commit(ChunkRecord& chunk, Clock::time_point idle_since) {
  for (const Placement& placement : placements_) placement.array().ClaimOutput(placement.bytes());
  bound_.NoteEffect();
  for (const Event& kernel : kernels_) {
    const Period by_host{std::max(idle_since, kernel.enqueued()), Clock::now()};
    const Period period = kernel.Profile().value_or(by_host);
    Extend(chunk.kernel, stopwatch_.StageOf(period));
    idle_since = period.end;
  }
  upload_.Commit();
  download_.Commit();
  for (const Placement& placement : placements_) {
    placement.Settle(true);
    chunk.bytes_down += placement.fetched();
  }
  for (Partial& partial : partials_) bound_.Accumulate(partial.index, std::move(partial.result));
  Extend(chunk.upload, upload_.stage());
  Extend(chunk.download, download_.stage());
  chunk.bytes_up += upload_.bytes();
  chunk.bytes_down += download_.bytes();
}

}  // namespace clutil::detail
