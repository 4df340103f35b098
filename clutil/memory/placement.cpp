#include "memory/placement.hpp"

#include <algorithm>
#include <utility>

#include "launch/fit.hpp"

namespace clutil::detail {
namespace {

// A driver that works on a copy of its own could write stale bytes back over another chunk's
// results.
bool Wrappable(const Placement::Request& request) {
  const SlicedArray& array = request.array;
  DeviceResources& resources = request.resources();
  const Range addresses = array.Host(request.span()).addresses();
  const uint64_t unit = resources.quirks().wrapping_unit;
  const bool shared_output = array.written() && array.plan().overlapping && !array.whole();
  return resources.shares_memory() && addresses.begin % unit == 0 && addresses.end % unit == 0 &&
         !request.queues.isolated() && !request.target.copied && array.usable_in_place() &&
         (!shared_output || resources.quirks().coherent_host_memory) &&
         (request.target.entry->sliced || request.span().begin == 0) &&
         request.span().size() <= LargestBuffer(array.parameter(), resources.device().info());
}

}  // namespace

Placement::Placement(Request& request, cl_mem buffer, uint64_t start)
    : array_(&request.array),
      bytes_(std::move(request.bytes)),
      writes_(std::move(request.writes)),
      shadow_(request.shadow),
      buffer_(buffer),
      start_(start),
      deadline_(request.queues.deadline()) {}

bool Placement::CanBeInPlace(const Request& request) {
  DeviceResources& resources = request.resources();
  const Range addresses = request.array.Host(request.span()).addresses();
  return Wrappable(request) && (resources.quirks().coherent_host_memory ||
                                resources.memory().host().in_place.IsFree(addresses));
}

std::optional<Placement> Placement::InPlace(Request& request) {
  if (request.bytes.empty()) return Placement(request, nullptr, 0);
  DeviceResources& resources = request.resources();
  const HostBytes host = request.array.Host(request.span());
  RangeClaims& claims = resources.memory().host().in_place;
  const bool exclusive = !resources.quirks().coherent_host_memory;
  if (!Wrappable(request) || (exclusive && !claims.TryClaim(host.addresses()))) return std::nullopt;
  Placement placement(request, nullptr, host.bytes.begin);
  if (exclusive) placement.claim_ = {&claims, {host.addresses()}};
  placement.exposure_ = request.queues.watch().Expose();
  placement.PrepareHost(request.read);
  // Only so can Intel's driver take pages that are mapped for reading alone.
  const cl_mem_flags access =
      request.array.written() ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
  placement.wrapper_ = Create("wrap host memory", clCreateBuffer, resources.device().context(),
                              access | CL_MEM_USE_HOST_PTR, host.size(), host.front());
  placement.buffer_ = placement.wrapper_.get();
  return placement;
}

Placement Placement::Within(Request request, const Placement& around) {
  Placement placement(request, around.buffer_, around.start_);
  placement.PrepareHost(request.read);
  return placement;
}

Placement Placement::Copied(Request request, Transfer& upload) {
  if (request.bytes.empty()) return {request, nullptr, 0};
  const Range span = BufferSpan(request.array, request.span(), request.target);
  BlockPool::Lease block = request.queues.TakeBuffer(span.size());
  Placement placement(request, block->buffer.get(), span.begin);
  placement.block_ = std::move(block);
  try {
    placement.CopyIn(request.read, upload);
  } catch (...) {
    upload.Abandon();  // before the block goes back to its pool
    throw;
  }
  return placement;
}

Placement Placement::InWindow(Request request, const Window& window, Transfer& upload) {
  Placement placement(request, window.block->buffer.get(), window.bytes.begin);
  ResidentArray* const resident = request.array.resident();
  if (resident == nullptr) {
    placement.CopyIn(request.read, upload);
    return placement;
  }
  placement.place_ = request.resources().position();
  const auto await = [&](const TailUse& use) {
    request.queues.watch().Await([&] { use.tail->Wait(); });
  };
  placement.tails_ = resident->Tails(placement.place_);
  if (!request.follows) std::ranges::for_each(std::exchange(placement.tails_, {}), await);
  if (!request.read) return placement;
  const RangeSet lacking = resident->Request(placement.place_, placement.bytes_);
  placement.Fetch(lacking);
  for (const TailUse& use : placement.tails_) {
    if (!Intersection(use.touched, lacking).empty()) await(use);
  }
  upload.Copy(placement.Host(), lacking, placement.buffer_, placement.start_);
  return placement;
}

void Placement::CopyIn(bool read, Transfer& upload) {
  copied_ = true;
  PrepareHost(read);
  if (read) upload.Copy(Host(), bytes_, buffer_, start_);
}

void Placement::PrepareHost(bool read) {
  if (read) return Fetch(bytes_);
  if (array_->resident()) array_->resident()->Overwriting(writes_);
}

void Placement::Fetch(const RangeSet& bytes) {
  ResidentArray* const record = array_->resident();
  if (record == nullptr || bytes.empty()) return;
  record->Want(bytes);
  fetched_ += record->BringHome(bytes, deadline_);
}

Event Placement::Return(QueueSet& queues, Transfer& download, const Event& after) const {
  if (writes_.empty()) return {};
  if (copied_) download.Copy(Host(), writes_, buffer_, start_, after);
  if (!wrapper_ || queues.resources().quirks().coherent_host_memory) return {};

  // The driver may be working on a copy of its own, which mapping brings back.
  const Range span = Hull(writes_);
  cl_int status = CL_SUCCESS;
  void* const mapped =
      clEnqueueMapBuffer(queues.compute_queue(), buffer_, CL_FALSE, CL_MAP_READ,
                         span.begin - start_, span.size(), 0, nullptr, nullptr, &status);
  Check(status, "map results");
  return Event::Enqueue("map results", {}, clEnqueueUnmapMemObject, queues.compute_queue(), buffer_,
                        mapped);
}

void Placement::Settle(bool succeeded, const std::shared_ptr<const Tail>& tail) const {
  ResidentArray* const record = array_->resident();
  if (record == nullptr) return;
  if (!succeeded) {
    // Otherwise running the chunk again mends it, and needs the bytes that it leaves alone.
    if (array_->updated() || array_->plan().overwritten) record->Spoiled(place_, writes_);
    if (array_->updated_with_halo()) record->Lost(writes_);
    return;
  }
  // A halo that another chunk writes in this loop may be out of date already.
  if (resident()) {
    record->Copied(place_,
                   array_->plan().halo ? Difference(bytes_, SetOf(array_->all_writes())) : bytes_);
  }
  if (tail) return record->Written(place_, writes_, TailUse{tail, bytes_, writes_});
  if (!writes_.empty()) record->Written(place_, writes_);
}

}  // namespace clutil::detail
