#include "clutil/src/memory/placement.hpp"

#include "clutil/src/launch/fit.hpp"

namespace clutil::detail {
namespace {

bool Wrappable(const Placement::Request& request) {
  const auto& [array, bytes, target, worker] = request;
  WorkerPool& pool = worker.pool();
  return pool.shares_memory() && !worker.isolated() && !target.copied && array.usable_in_place() &&
         (target.entry->sliced || bytes.begin == 0) &&
         bytes.size() <= LargestBuffer(array.parameter(), pool.device().info());
}

}  // namespace

bool Placement::CanBeInPlace(const Request& request) {
  return Wrappable(request) && request.pool().memory().host().in_place.IsFree(
                                   request.array.Host(request.bytes).addresses());
}

std::optional<Placement> Placement::InPlace(const Request& request) {
  const auto& [array, bytes, target, worker] = request;
  WorkerPool& pool = worker.pool();
  Placement placement(request);
  if (bytes.empty()) return placement;
  const HostBytes host = array.Host(bytes);
  Claims& claims = pool.memory().host().in_place;
  if (!Wrappable(request) || !claims.TryClaim(host.addresses())) return std::nullopt;
  placement.claim_ = {&claims, {host.addresses()}};
  placement.exposure_ = worker.tether().Expose();
  placement.FetchIfRead(bytes);
  const cl_mem_flags access = array.written() ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY;
  placement.wrapper_ = Create("wrap host memory", clCreateBuffer, pool.device().context(),
                              access | CL_MEM_USE_HOST_PTR, bytes.size(), host.front());
  placement.buffer_ = placement.wrapper_.get();
  placement.start_ = bytes.begin;
  return placement;
}

Placement Placement::Copied(const Request& request, Transfer& upload) {
  const auto& [array, bytes, target, worker] = request;
  WorkerPool& pool = worker.pool();
  Placement placement(request);
  if (bytes.empty()) return placement;
  const Range span = BufferSpan(array, bytes, target);
  worker.tether().Await([&] { placement.block_ = pool.memory().buffers().Take(span.size()); });
  placement.buffer_ = placement.block_->buffer.get();
  placement.start_ = span.begin;
  if (!array.read()) return placement;
  placement.FetchIfRead(bytes);
  try {
    upload.Copy(array.Host(bytes), placement.buffer_, bytes.begin - span.begin);
  } catch (...) {
    upload.Abandon();  // before the block goes back to its pool
    throw;
  }
  return placement;
}

Placement Placement::InWindow(const Request& request, const Window& window, Transfer& upload) {
  const auto& [array, bytes, target, worker] = request;
  WorkerPool& pool = worker.pool();
  Placement placement(request);
  placement.buffer_ = window.block->buffer.get();
  placement.start_ = window.bytes.begin;
  placement.place_ = pool.position();
  if (!array.read()) return placement;
  for (const Range part : array.resident()->Missing(pool.position(), bytes)) {
    placement.FetchIfRead(part);
    upload.Copy(array.Host(part), placement.buffer_, part.begin - window.bytes.begin);
  }
  return placement;
}

void Placement::FetchIfRead(Range bytes) {
  if (array_->resident() && array_->read()) fetched_ += array_->resident()->BringHome(bytes);
}

Event Placement::Return(Worker& worker, Transfer& download, const Event& after) const {
  if (!array_->written()) return {};
  if (block_) download.Copy(array_->Host(bytes_), buffer_, bytes_.begin - start_, after);
  if (!wrapper_ || worker.pool().quirks().coherent_host_memory) return {};

  // The driver may be working on a copy of its own, which mapping brings back.
  cl_int status = CL_SUCCESS;
  void* const mapped = clEnqueueMapBuffer(worker.compute_queue(), buffer_, CL_FALSE, CL_MAP_READ, 0,
                                          bytes_.size(), 0, nullptr, nullptr, &status);
  Check(status, "map results");
  return Event::Enqueue("map results", {}, clEnqueueUnmapMemObject, worker.compute_queue(), buffer_,
                        mapped);
}

void Placement::Settle(bool succeeded) const {
  ResidentArray* const resident = array_->resident();
  if (resident == nullptr) return;
  if (array_->written()) {
    succeeded ? resident->Written(place_, bytes_) : resident->Spoiled(place_, bytes_);
  } else if (succeeded && in_window()) {
    resident->Copied(place_, bytes_);
  }
}

}  // namespace clutil::detail
