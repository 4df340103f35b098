#include "clutil/src/executor/bound_kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace clutil::detail {
namespace {

void Fold(const ReductionArgument& reduction, std::byte* into, const std::vector<std::byte>& from) {
  reduction.fold(into, from.data(), from.size() / reduction.type.size);
}

}  // namespace

BoundKernel::BoundKernel(const Launch& launch, size_t device, Worker& worker, WholeCache* cache)
    : launch_(launch), target_(launch.target(device)), worker_(worker), cache_(cache) {}

BoundKernel::~BoundKernel() {
  if (kernel_) target_.binary->GiveBack(*target_.entry, std::move(kernel_));
}

void BoundKernel::Open(Range indices, const Stopwatch& stopwatch, ChunkRecord& chunk) {
  kernel_ = target_.binary->Borrow(*target_.entry);
  SetPlainArguments();
  const auto exclusive = worker_.pool().Exclusive();
  Transfer upload(worker_, Transfer::Direction::kUp, stopwatch);
  try {
    for (const SlicedArray& array : launch_.arrays()) {
      std::shared_ptr<const Placement> placement = PlaceOnce(array, indices, upload);
      if (placement) {
        lasting_.push_back({&array, placement});
        SetBuffer(array.index(), placement->buffer(), placement->start());
      } else {
        sliced_.push_back(&array);
      }
    }
    upload.Flush();
    upload.Wait();
  } catch (...) {
    upload.Abandon();
    if (cache_ != nullptr) cache_->Clear();
    throw;
  }
  chunk.bytes_up += upload.bytes();
}

// Slices with halos overlap, so in place they would keep displacing each other. One buffer around
// them all serves every chunk of the device that gets it; other devices copy their slices.
std::shared_ptr<const Placement> BoundKernel::PlaceOnce(const SlicedArray& array, Range indices,
                                                        Transfer& upload) {
  if (!array.whole() && !array.has_halo()) return nullptr;
  WorkerPool& pool = worker_.pool();
  const Range bytes = array.Bytes(indices);
  if (std::optional<Placement> in_place = Placement::InPlace(array, bytes, target_, pool)) {
    return std::make_shared<Placement>(std::move(*in_place));
  }
  if (!array.whole()) return nullptr;
  lasting_bytes_ += pool.buffers().Rounded(bytes.size());
  if (cache_ != nullptr && !array.written()) return cache_->Get(array, target_, pool, upload);
  return std::make_shared<Placement>(Placement::Copied(array, bytes, target_, pool, upload));
}

uint64_t BoundKernel::Close(const Stopwatch& stopwatch) {
  Transfer download(worker_, Transfer::Direction::kDown, stopwatch);
  try {
    for (const auto& [array, placement] : lasting_) {
      if (!array->written()) continue;
      const auto exclusive = worker_.pool().Exclusive();
      const Event mapped = placement->Return(*array, worker_, download, {});
      Flush(worker_.compute_queue());
      download.Flush();
      mapped.Wait(worker_.pool().quirks());
      download.Wait();
      download.Commit();
    }
  } catch (...) {
    worker_.Quiesce();
    throw;
  }
  for (size_t i = 0; i < shares_.size(); ++i) {
    if (!shares_[i].empty()) Fold(*launch_.reduction(i), launch_.reduction(i)->data, shares_[i]);
  }
  return download.bytes();
}

void BoundKernel::SetPlainArguments() const {
  for (size_t i = 0; i < launch_.arguments().size(); ++i) {
    const Argument& argument = launch_.arguments()[i];
    if (const auto* value = std::get_if<ValueArgument>(&argument)) {
      SetArgument(i, value->bytes.size(), value->bytes.data());
    } else if (const auto* local = std::get_if<LocalArgument>(&argument)) {
      SetArgument(i, local->count * local->type.size, nullptr);
    } else if (const auto* own = std::get_if<PerDeviceArgument>(&argument)) {
      const std::string bytes = own->bytes(worker_.pool().device());
      if (launch_.signature().parameters[i].is_array()) SetBuffer(i, nullptr, 0);
      SetArgument(i, bytes.size(), bytes.data());
    }
  }
}

void BoundKernel::SetBuffer(size_t index, cl_mem buffer, uint64_t start) const {
  SetArgument(index, sizeof buffer, &buffer);
  if (!target_.entry->sliced) return;
  const std::span parameters = launch_.signature().parameters;
  const auto earlier = std::ranges::count_if(parameters.first(index), &Parameter::is_array);
  const auto shift = static_cast<cl_uint>(std::ssize(parameters) + earlier);
  Check(clSetKernelArg(kernel(), shift, sizeof start, &start), "set the start of a slice");
}

void BoundKernel::SetArgument(size_t index, size_t size, const void* value) const {
  const cl_int status = clSetKernelArg(kernel(), static_cast<cl_uint>(index), size, value);
  if (status == CL_SUCCESS) return;
  Fail(status, fmt::format("set argument {} ({})", index,
                           launch_.signature().parameters[index].Declaration()));
}

void BoundKernel::Accumulate(size_t index, std::vector<std::byte> partial) {
  shares_.resize(launch_.arguments().size());
  if (shares_[index].empty()) {
    shares_[index] = std::move(partial);
  } else {
    Fold(*launch_.reduction(index), shares_[index].data(), partial);
  }
}

}  // namespace clutil::detail
