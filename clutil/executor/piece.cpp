#include "executor/piece.hpp"

#include <algorithm>
#include <utility>

namespace clutil::detail {

Piece::Piece(BoundKernel& bound, const PiecePlan& cut, const Stopwatch& stopwatch)
    : bound_(bound),
      cut_(cut),
      stopwatch_(stopwatch),
      upload_(bound.queues(), Transfer::Direction::kUp, stopwatch),
      download_(bound.queues(), Transfer::Direction::kDownAtOnce, stopwatch) {
  bound.queues().watch().Await(
      [&] { grant_ = bound.resources().memory().budget().Admit(cut.needs); });
}

Piece::~Piece() {
  if (!idle_) Abort();
}

Piece::Damage Piece::Abort() noexcept {
  if (!std::exchange(idle_, true)) bound_.queues().Quiesce();
  if (kernels_.empty() || bound_.queues().watch().given_up()) return {};
  Damage damage{.uncertain = bound_.has_effects(), .ruined = bound_.SpoilOutputs()};
  // Behind a tail that failed, the kernel may have read anything.
  const auto follows = [](const Placement& placement) { return !placement.tails().empty(); };
  const bool followed = std::ranges::any_of(placements_, follows);
  for (const Placement& placement : placements_) {
    if (followed && placement.resident())
      placement.array().resident()->Spoiled(bound_.resources().position(), placement.writes());
    if (placement.copied() && !download_.touched_host()) continue;
    placement.Settle(false);
    const SlicedArray& array = placement.array();
    damage.uncertain |= bound_.ChangesForGood(array) && (!placement.resident() || array.has_halo());
  }
  return damage;
}

void Piece::Start() {
  idle_ = false;
  if (bound_.target().groups.cpu) on_cpu_ = bound_.resources().memory().host().CountCpuPiece();
  if (placements_.empty()) PlaceArrays();
  PlacePartials();
  LaunchKernels();
  ReturnResults();
}

Placement Piece::Place(const BoundKernel::Sliced& sliced) {
  Placement::Request request = bound_.RequestFor(*sliced.array, cut_.indices);
  if (sliced.wrapper) return Placement::Within(std::move(request), *sliced.wrapper);
  if (std::optional<Placement> in_place = Placement::InPlace(request)) return std::move(*in_place);
  if (sliced.window && sliced.window->Covers(request.span())) {
    return Placement::InWindow(std::move(request), *sliced.window, upload_);
  }
  return Placement::Copied(std::move(request), upload_);
}

void Piece::PlaceArrays() {
  placements_.reserve(bound_.sliced().size());
  for (const BoundKernel::Sliced& sliced : bound_.sliced()) {
    bound_.SetArray(*sliced.array, placements_.emplace_back(Place(sliced)));
  }
}

void Piece::PlacePartials() {
  for (size_t i = 0; i < bound_.launch().arguments().size(); ++i) {
    const ReductionArgument* reduction = bound_.launch().reduction(i);
    if (reduction == nullptr) continue;
    cl_mem buffer = nullptr;
    if (reduction->bytes > 0) {
      partials_.push_back({i, bound_.queues().TakeBuffer(reduction->bytes),
                           std::vector<std::byte>(reduction->bytes)});
      buffer = partials_.back().block->buffer.get();
      upload_.Fill(buffer, reduction->bytes, reduction->identity);
    }
    bound_.SetBuffer(i, buffer, 0);
  }
}

void Piece::LaunchKernels() {
  const Event uploaded = upload_.Flush();
  const Launches grids = bound_.target().layout->Cover(cut_.indices, bound_.target().groups);
  bound_.queues().watch().Await([&] {
    for (const Placement& placement : placements_) {
      for (const TailUse& use : placement.tails())
        use.tail->Precede(bound_.queues().compute_queue());
    }
    for (const NdRange& grid : grids) kernels_.push_back(bound_.Enqueue(grid, uploaded));
    Flush(bound_.queues().compute_queue());
  });
}

void Piece::ReturnResults() {
  for (const Placement& placement : placements_) {
    Event mapped = placement.Return(bound_.queues(), download_, kernels_.back());
    if (mapped) mapped_ = std::move(mapped);
    if (placement.resident() && !placement.writes().empty())
      exports_.emplace_back(placement, bound_.resources().position(), download_, kernels_.back());
  }
  for (Partial& partial : partials_) {
    download_.Copy(HostBytes::Of(partial.result), partial.block->buffer.get(), 0, kernels_.back());
  }
  if (mapped_) Flush(bound_.queues().compute_queue());
  download_.Flush();
}

bool Piece::IsTail() const {
  return bound_.runs_ahead() && std::ranges::all_of(placements_, &Placement::resident) &&
         std::ranges::all_of(exports_, &HaloExport::empty);
}

void Piece::Await() {
  // The last command first, so that this thread wakes once.
  download_.Wait();
  bound_.queues().Await(mapped_);
  for (size_t i = IsTail() ? 0 : kernels_.size(); i > 0; --i)
    bound_.queues().Await(kernels_[i - 1]);
  upload_.Wait();
  for (const Placement& placement : placements_) {
    for (const TailUse& use : placement.tails()) bound_.queues().Verify(*use.tail);
  }
  idle_ = !IsTail();
}

std::shared_ptr<const Tail> Piece::LeaveRunning() {
  std::vector<std::shared_ptr<const void>> windows;
  for (const BoundKernel::Sliced& sliced : bound_.sliced()) windows.emplace_back(sliced.window);
  std::shared_ptr<const Tail> tail = bound_.resources().tails().Watch(
      {kernels_.data(), kernels_.size()}, bound_.queues().compute_queue(), std::move(windows));
  bound_.NoteTail(cut_.indices);
  kernels_.clear();
  idle_ = true;
  return tail;
}

void Piece::Commit(ChunkRecord& chunk, Clock::time_point idle_since) {
  for (const Placement& placement : placements_) placement.array().ClaimOutput(placement.writes());
  bound_.NoteEffect(cut_.indices);
  const std::shared_ptr<const Tail> tail = IsTail() ? LeaveRunning() : nullptr;
  for (const Event& kernel : kernels_) {
    const Period by_host{std::max(idle_since, kernel.enqueued()), Clock::now()};
    const Period period = kernel.Profile().value_or(by_host);
    Extend(chunk.kernel, stopwatch_.StageOf(period));
    idle_since = period.end;
  }
  upload_.Commit();
  download_.Commit();
  for (const Placement& placement : placements_) {
    placement.Settle(true, tail);
    chunk.bytes_down += placement.fetched();
  }
  for (const HaloExport& halo : exports_) halo.Deliver();
  on_cpu_.reset();
  kernels_.clear();
  for (Partial& partial : partials_) bound_.Accumulate(partial.index, std::move(partial.result));
  Extend(chunk.upload, upload_.stage());
  Extend(chunk.download, download_.stage());
  chunk.bytes_up += upload_.bytes();
  chunk.bytes_down += download_.bytes();
}

}  // namespace clutil::detail
