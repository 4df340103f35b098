#include "clutil/src/executor/piece.hpp"

#include <algorithm>
#include <utility>

namespace clutil::detail {

Piece::Piece(BoundKernel& bound, Range indices, const Stopwatch& stopwatch)
    : bound_(bound),
      indices_(indices),
      stopwatch_(stopwatch),
      upload_(bound.worker(), Transfer::Direction::kUp, stopwatch),
      download_(bound.worker(), Transfer::Direction::kDown, stopwatch) {}

Piece::~Piece() {
  if (!finished_) bound_.worker().Quiesce();
}

void Piece::Start() {
  PlaceArrays();
  PlacePartials();
  LaunchKernels();
  ReturnResults();
}

void Piece::PlaceArrays() {
  WorkerPool& pool = bound_.worker().pool();
  placements_.reserve(bound_.sliced().size());
  for (const SlicedArray* array : bound_.sliced()) {
    const Range bytes = array->Bytes(indices_);
    array->ClaimOutput(bytes);
    std::optional<Placement> in_place = Placement::InPlace(*array, bytes, bound_.target(), pool);
    const Placement& placement = placements_.emplace_back(
        in_place ? std::move(*in_place)
                 : Placement::Copied(*array, bytes, bound_.target(), pool, upload_));
    bound_.SetBuffer(array->index(), placement.buffer(), placement.start());
  }
}

void Piece::PlacePartials() {
  for (size_t i = 0; i < bound_.launch().arguments().size(); ++i) {
    const ReductionArgument* reduction = bound_.launch().reduction(i);
    if (reduction == nullptr) continue;
    cl_mem buffer = nullptr;
    if (reduction->bytes > 0) {
      partials_.push_back({i, bound_.worker().pool().buffers().Take(reduction->bytes),
                           std::vector<std::byte>(reduction->bytes)});
      buffer = partials_.back().block->buffer.get();
      upload_.Fill(buffer, reduction->bytes, reduction->identity);
    }
    bound_.SetBuffer(i, buffer, 0);
  }
}

void Piece::LaunchKernels() {
  const Launch& launch = bound_.launch();
  cl_command_queue queue = bound_.worker().compute_queue();
  const Event& uploaded = upload_.Flush();
  for (NdRange grid : CoverRange(launch.loop(), indices_, bound_.target().groups)) {
    launch.encoding().Apply(grid);
    kernels_.push_back(Event::Enqueue("run the kernel", uploaded, clEnqueueNDRangeKernel, queue,
                                      bound_.kernel(), grid.dimensions, grid.offset.data(),
                                      grid.global.data(), grid.local.data()));
  }
  Flush(queue);
}

void Piece::ReturnResults() {
  for (size_t i = 0; i < placements_.size(); ++i) {
    const SlicedArray& array = *bound_.sliced()[i];
    if (!array.written()) continue;
    Event mapped = placements_[i].Return(array, bound_.worker(), download_, kernels_.back());
    if (mapped) mapped_ = std::move(mapped);
  }
  for (Partial& partial : partials_) {
    download_.Copy(partial.result, partial.block->buffer.get(), 0, kernels_.back());
  }
  if (mapped_) Flush(bound_.worker().compute_queue());
  download_.Flush();
}

void Piece::Finish(ChunkRecord& chunk, Clock::time_point idle_since) {
  const Quirks& quirks = bound_.worker().pool().quirks();
  // The last command first, so that this thread wakes once.
  download_.Wait();
  mapped_.Wait(quirks);
  for (auto kernel = kernels_.rbegin(); kernel != kernels_.rend(); ++kernel) kernel->Wait(quirks);
  upload_.Wait();
  finished_ = true;

  for (const Event& kernel : kernels_) {
    const Period by_host{std::max(idle_since, kernel.enqueued()), Clock::now()};
    const Period period = kernel.Profile().value_or(by_host);
    Extend(chunk.kernel, stopwatch_.StageOf(period));
    idle_since = period.end;
  }
  download_.Commit();
  for (Partial& partial : partials_) bound_.Accumulate(partial.index, std::move(partial.result));
  Extend(chunk.upload, upload_.stage());
  Extend(chunk.download, download_.stage());
  chunk.bytes_up += upload_.bytes();
  chunk.bytes_down += download_.bytes();
}

}  // namespace clutil::detail
