#include "clutil/src/executor/placement.hpp"

#include "clutil/src/launch/fit.hpp"

namespace clutil::detail {
namespace {

Range AddressesOf(const SlicedArray& array, Range bytes) {
  const auto start = reinterpret_cast<uintptr_t>(array.data());
  return {start + bytes.begin, start + bytes.end};
}

std::span<std::byte> HostBytes(const SlicedArray& array, Range bytes) {
  return {array.data() + bytes.begin, bytes.size()};
}

bool Wrappable(const SlicedArray& array, Range bytes, const Launch::Target& target,
               const WorkerPool& pool) {
  return pool.shares_memory() && array.aligned() && (target.entry->sliced || bytes.begin == 0) &&
         bytes.size() <= LargestBuffer(array.parameter(), pool.device().info());
}

}  // namespace

bool Placement::CanBeInPlace(const SlicedArray& array, Range bytes, const Launch::Target& target,
                             const WorkerPool& pool) {
  return Wrappable(array, bytes, target, pool) &&
         pool.host_claims().IsFree(AddressesOf(array, bytes));
}

std::optional<Placement> Placement::InPlace(const SlicedArray& array, Range bytes,
                                            const Launch::Target& target, WorkerPool& pool) {
  if (bytes.empty()) return Placement();
  const Range addresses = AddressesOf(array, bytes);
  if (!Wrappable(array, bytes, target, pool) || !pool.host_claims().TryClaim(addresses)) {
    return std::nullopt;
  }
  Placement placement;
  placement.claim_ = {&pool.host_claims(), {addresses}};
  placement.bytes_ = bytes;
  placement.start_ = bytes.begin;
  const cl_mem_flags access = array.written() ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY;
  placement.wrapper_ =
      Create("wrap host memory", clCreateBuffer, pool.device().context(),
             access | CL_MEM_USE_HOST_PTR, bytes.size(), array.data() + bytes.begin);
  return placement;
}

Placement Placement::Copied(const SlicedArray& array, Range bytes, const Launch::Target& target,
                            WorkerPool& pool, Transfer& upload) {
  Placement placement;
  if (bytes.empty()) return placement;
  const Range span = BufferSpan(array, bytes, target);
  placement.bytes_ = bytes;
  placement.start_ = span.begin;
  placement.block_ = pool.buffers().Take(span.size());
  if (!array.read()) return placement;
  try {
    upload.Copy(HostBytes(array, bytes), placement.buffer(), bytes.begin - span.begin);
  } catch (...) {
    upload.Abandon();  // before the block goes back to its pool
    throw;
  }
  return placement;
}

Event Placement::Return(const SlicedArray& array, Worker& worker, Transfer& download,
                        const Event& after) const {
  if (block_) download.Copy(HostBytes(array, bytes_), buffer(), bytes_.begin - start_, after);
  if (!wrapper_ || worker.pool().quirks().coherent_host_memory) return {};

  // The driver may be working on a copy of its own, which mapping brings back.
  cl_int status = CL_SUCCESS;
  void* const mapped = clEnqueueMapBuffer(worker.compute_queue(), buffer(), CL_FALSE, CL_MAP_READ,
                                          0, bytes_.size(), 0, nullptr, nullptr, &status);
  Check(status, "map results");
  return Event::Enqueue("map results", {}, clEnqueueUnmapMemObject, worker.compute_queue(),
                        buffer(), mapped);
}

}  // namespace clutil::detail
