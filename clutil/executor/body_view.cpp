#include "executor/body_view.hpp"

#include <fmt/core.h>

#include "devices/calls.hpp"
#include "memory/transfer.hpp"

namespace clutil::detail {

BodyView::BodyView(const Request& request, RuntimeState& runtime, QueueSet& queues,
                   ChunkRecord& chunk)
    : request_(request), runtime_(runtime), queues_(queues) {
  if (&request.array.runtime() != &runtime)
    throw Error("a body asks for an Array of another Runtime; make it from the loop's");
  use_ = request.array.TryUse(request.bytes, request.write, /*by_host=*/false);
  if (!use_) throw Error("a body asks for an Array that the host has open; end its view first");
  if (WrapHostCopy()) return;
  window_ = FindOrOpenWindow();
  resident_ = window_ != nullptr;
  if (!resident_) window_ = MakeCopy();
  chunk.bytes_up += Upload();
  // Until the commit, nobody may take them from there.
  if (resident_ && request.write) request.array.Spoiled(device(), {request.bytes});
}

bool BodyView::ClashesWith(const Request& other) const {
  return &other.array == &request_.array && (other.write || request_.write) &&
         !Overlap(other.bytes, request_.bytes).empty();
}

bool BodyView::WrapHostCopy() {
  DeviceResources& resources = queues_.resources();
  if (!resources.shares_memory() || !resources.quirks().coherent_host_memory ||
      queues_.isolated() || request_.bytes.end > resources.device().info().max_buffer_bytes)
    return false;
  runtime_.recovery.Lend(request_.array, request_.bytes, ArrayArgument::Mode::kIn);
  wrapper_ =
      Create("wrap host memory", clCreateBuffer, resources.device().context(),
             CL_MEM_READ_WRITE | CL_MEM_USE_HOST_PTR, request_.bytes.end, request_.array.host());
  return true;
}

// Later chunks may be anywhere in the array, so a new window is for all of it.
std::shared_ptr<const Window> BodyView::FindOrOpenWindow() const {
  DeviceResources& resources = queues_.resources();
  ResidentArray& array = request_.array;
  if (resources.shares_memory() || queues_.isolated()) return nullptr;
  std::shared_ptr<const Window> window = array.FindWindow(device(), request_.bytes);
  if (!window && array.bytes() <= resources.device().info().max_buffer_bytes)
    window = array.OpenWindow(queues_, {0, array.bytes()});
  if (!window || window->bytes.begin % request_.element != 0) return nullptr;
  for (const TailUse& use : array.Tails(device())) use.tail->Wait();
  return window;
}

std::shared_ptr<const Window> BodyView::MakeCopy() const {
  const DeviceInfo& info = queues_.resources().device().info();
  if (request_.bytes.size() > info.max_buffer_bytes) {
    throw Error(
        fmt::format("a body asks for {} bytes of an Array, and a buffer of {} has at most {}",
                    request_.bytes.size(), info.name, info.max_buffer_bytes));
  }
  DeviceMemory& memory = queues_.resources().memory();
  const uint64_t size = memory.buffers().Rounded(request_.bytes.size());
  memory.MakeRoom(size, queues_);
  return std::make_shared<Window>(Window{request_.bytes, memory.budget().Hold(size),
                                         queues_.TakeBuffer(request_.bytes.size())});
}

uint64_t BodyView::Upload() const {
  ResidentArray& array = request_.array;
  const RangeSet lacking =
      resident_ ? array.Request(device(), {request_.bytes}) : SetOf(request_.bytes);
  for (const Range bytes : lacking) runtime_.recovery.Lend(array, bytes, ArrayArgument::Mode::kIn);
  const auto exclusive = queues_.Exclusive();
  Transfer upload(queues_, Transfer::Direction::kUp, {});
  upload.Copy({array.host()}, lacking, buffer(), start());
  upload.Complete();
  if (resident_) array.Copied(device(), lacking);
  return upload.bytes();
}

// A body cannot be replayed, so the host needs a copy if the array is to outlive the device.
void BodyView::Commit(ChunkRecord& chunk) const {
  ResidentArray& array = request_.array;
  const RangeSet bytes{request_.bytes};
  if (!request_.write) return;
  if (resident_ && !runtime_.recovery.enabled()) return array.Written(device(), bytes);
  if (!wrapper_) {
    array.Overwriting(bytes);
    const auto exclusive = queues_.Exclusive();
    Transfer download(queues_, Transfer::Direction::kDownAtOnce, {});
    try {
      download.Copy({array.host()}, bytes, buffer(), start());
      download.Complete();
    } catch (...) {
      if (download.touched_host()) array.Spoiled(ResidentArray::kHost, bytes);
      throw;
    }
    chunk.bytes_down += download.bytes();
  }
  runtime_.recovery.Lend(array, request_.bytes, ArrayArgument::Mode::kOut);
  if (resident_) array.Copied(device(), array.Request(device(), bytes));
}

}  // namespace clutil::detail
