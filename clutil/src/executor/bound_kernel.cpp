#include "clutil/src/executor/bound_kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "clutil/src/launch/ways.hpp"
#include "clutil/src/memory/windows.hpp"

namespace clutil::detail {
namespace {

void Fold(const ReductionArgument& reduction, std::byte* into, const std::vector<std::byte>& from) {
  reduction.fold(into, from.data(), from.size() / reduction.type.size);
}

}  // namespace

BoundKernel::BoundKernel(const Launch& launch, const Posting& posting, Target target)
    : launch_(launch),
      posting_(posting),
      target_(std::move(target)),
      callable_(launch, posting.indices) {}

BoundKernel::~BoundKernel() { GiveBackKernel(); }

void BoundKernel::GiveBackKernel() {
  if (kernel_) target_.binary->GiveBack(*target_.entry, std::move(kernel_));
}

void BoundKernel::Use(const Target& target) {
  const bool begun = opened_ || callable_.has_run();
  if (begun && launch_.whole_output(/*or_scattered=*/true) && !SamePlacement(target, target_))
    return;
  GiveBackKernel();
  target_ = target;
  if (opened_ && !target.on_host()) opened_ = SamePlacement(target, *placed_for_);
}

void BoundKernel::Open(const Stopwatch& stopwatch, ChunkRecord& chunk) {
  try {
    SetPlainArguments();
    if (!opened_) PlaceLasting(stopwatch, chunk);
    for (const Lasting& lasting : lasting_) {
      SetBuffer(lasting.array->index(), lasting.placement->buffer(), lasting.placement->start());
    }
  } catch (...) {
    GiveBackKernel();
    throw;
  }
  if (opened_) return;
  // Unless it is a copy, what the kernel writes there is the array from now on.
  for (const Lasting& lasting : lasting_) {
    if (!lasting.placement->copied()) lasting.placement->Settle(true);
    if (lasting.window && lasting.array->updated()) irreversible_ = true;
  }
  placed_for_ = target_;
  opened_ = true;
}

void BoundKernel::PlaceLasting(const Stopwatch& stopwatch, ChunkRecord& chunk) {
  lasting_.clear();
  sliced_.clear();
  const auto exclusive = worker().Exclusive();
  Transfer upload(worker(), Transfer::Direction::kUp, stopwatch);
  try {
    // Whole arrays first: they cannot stream, so they must not find the memory taken.
    for (const SlicedArray& array : launch_.arrays()) {
      if (array.whole()) PlaceWhole(array, chunk.range == posting_.indices, upload);
    }
    upload.Complete();
  } catch (...) {
    upload.Abandon();
    if (posting_.cache != nullptr) posting_.cache->Clear();
    throw;
  }
  PrepareSliced();
  chunk.bytes_up += upload.bytes();
  for (const Lasting& lasting : lasting_) chunk.bytes_down += lasting.placement->fetched();
}

// A backup must stay free to be given up until it has won, so it claims first. Holding the tether
// then keeps the loop from ending.
std::exception_ptr BoundKernel::RunOnHost(Range indices, Ticket& ticket) {
  ChunkRecord& chunk = ticket.chunk;
  const Tether::Exposure exposure = posting_.backup ? nullptr : worker().tether().Expose();
  chunk.bytes_down += callable_.Fetch(indices);
  if (posting_.backup) ticket.claim(indices);
  for (const SlicedArray& array : launch_.arrays()) array.ClaimOutput(array.Bytes(indices));

  const uint32_t threads = chunk.compute_units != 0 ? chunk.compute_units : pool().compute_units();
  const auto begin = Clock::now();
  const auto busy = pool().memory().host().CountCpuPiece();
  std::exception_ptr thrown = callable_.Run(target_.form->variant().host, indices,
                                            {pool().crew(), threads, posting_.repeatable});
  if (thrown) return thrown;
  Extend(chunk.kernel, ticket.stopwatch.StageOf({begin, Clock::now()}));
  if (!posting_.backup) ticket.claim(indices);
  for (size_t i = 0; i < launch_.arguments().size(); ++i) {
    if (launch_.reduction(i) != nullptr) Accumulate(i, callable_.Share(i));
  }
  return nullptr;
}

void BoundKernel::PlaceWhole(const SlicedArray& array, bool alone, Transfer& upload) {
  const Placement::Request request = RequestFor(array, posting_.indices);
  Lasting& lasting = lasting_.emplace_back(Lasting{&array, array.scattered() && !alone});
  const auto keep = [&](Placement placement) {
    lasting.placement = std::make_shared<Placement>(std::move(placement));
  };
  if (!lasting.merged) {
    if (auto in_place = Placement::InPlace(request)) return keep(std::move(*in_place));
    lasting.window = frugal_ ? FindWindow(request) : ObtainWindow(request);
    if (lasting.window) return keep(Placement::InWindow(request, *lasting.window, upload));
  }
  DeviceMemory& memory = pool().memory();
  const uint64_t bytes = memory.buffers().Rounded(request.bytes.size());
  memory.MakeRoom(bytes, pool().position());
  lasting.grant = memory.budget().Hold(bytes);
  if (posting_.cache != nullptr && !array.written() && !array.resident()) {
    lasting.placement = posting_.cache->Get(request, upload);
  } else {
    keep(Placement::Copied(request, upload));
  }
}

void BoundKernel::PrepareSliced() {
  const auto at_home = [&](const SlicedArray& array) {
    const bool known = array.resident() && !posting_.home.empty();
    return Placement::Request{array, known ? array.Bytes(posting_.home) : Range{}, target_,
                              worker()};
  };
  sliced_.reserve(launch_.arrays().size());
  for (const SlicedArray& array : launch_.arrays()) {
    if (array.whole() || PlaceAroundHalos(array)) continue;
    sliced_.push_back({&array, FindWindow(at_home(array))});
  }
  // Only now, so that a new window evicts none that this loop is about to use.
  for (auto& [array, window] : sliced_) {
    if (!window && !frugal_) window = ObtainWindow(at_home(*array));
  }
}

// Slices with halos overlap, so in place they would keep displacing each other. One buffer around
// them all serves every chunk of the device that gets it; other devices copy their slices.
bool BoundKernel::PlaceAroundHalos(const SlicedArray& array) {
  if (!array.has_halo() || (posting_.arriving && !pool().quirks().coherent_host_memory))
    return false;
  const Placement::Request request = RequestFor(array, posting_.indices);
  const ResidentArray* const resident = array.resident();
  if (resident && !resident->Missing(ResidentArray::kHost, request.bytes).empty()) return false;
  std::optional<Placement> in_place = Placement::InPlace(request);
  if (!in_place) return false;
  lasting_.push_back(
      {.array = &array, .placement = std::make_shared<Placement>(std::move(*in_place))});
  return true;
}

uint64_t BoundKernel::ReturnOutputs(const Stopwatch& stopwatch) {
  uint64_t bytes = 0;
  for (const Lasting& lasting : lasting_) {
    if (!lasting.array->written() || lasting.merged || !opened_) continue;
    const auto exclusive = worker().Exclusive();
    Transfer download(worker(), Transfer::Direction::kDown, stopwatch);
    const auto touched = [&] { return download.touched_host() || !lasting.placement->copied(); };
    try {
      const Event mapped = lasting.placement->Return(worker(), download, {});
      Flush(worker().compute_queue());
      worker().Await(mapped);
      download.Complete();
    } catch (...) {
      worker().Quiesce();
      if (touched()) lasting.placement->Settle(false);
      if (touched() && lasting.array->updated()) irreversible_ = true;
      throw;
    }
    lasting.placement->Settle(true);
    if (lasting.array->updated()) irreversible_ = true;
    bytes += download.bytes();
  }
  return bytes;
}

void BoundKernel::FoldShares() const {
  for (size_t i = 0; i < shares_.size(); ++i) {
    if (!shares_[i].empty()) Fold(*launch_.reduction(i), launch_.reduction(i)->data, shares_[i]);
  }
}

bool BoundKernel::Economise() {
  pool().memory().FreeIdle(pool().position());
  return !opened_ && !std::exchange(frugal_, true);
}

void BoundKernel::NoteEffect() {
  const auto changes = [](const Sliced& sliced) { return sliced.array->updated(); };
  const auto changes_whole = [](const Lasting& lasting) {
    return lasting.array->updated() && !lasting.placement->copied();
  };
  if (writes_users_buffers_ || std::ranges::any_of(sliced_, changes) ||
      std::ranges::any_of(lasting_, changes_whole)) {
    irreversible_ = true;
  }
}

bool BoundKernel::SpoilOutputs() {
  bool spoiled = false;
  for (const Lasting& lasting : lasting_) {
    if (!lasting.array->updated()) continue;
    spoiled = true;
    if (lasting.placement->copied()) continue;
    lasting.placement->Settle(false);
    irreversible_ = true;
  }
  return spoiled;
}

std::optional<ScatteredCopy> BoundKernel::CopyToMerge(const SlicedArray& array) const {
  if (const std::byte* host = callable_.CopyToMerge(array))
    return ScatteredCopy{&worker(), nullptr, host};
  const auto lasting = std::ranges::find(lasting_, &array, &Lasting::array);
  if (!opened_ || lasting == lasting_.end() || !lasting->merged) return std::nullopt;
  return ScatteredCopy{&worker(), lasting->placement.get()};
}

void BoundKernel::SetPlainArguments() {
  if (!kernel_) kernel_ = target_.binary->Borrow(*target_.entry);
  for (size_t i = 0; i < launch_.arguments().size(); ++i) {
    const Argument& argument = launch_.arguments()[i];
    if (const auto* value = std::get_if<ValueArgument>(&argument)) {
      SetArgument(i, value->bytes.size(), value->bytes.data());
    } else if (const auto* local = std::get_if<LocalArgument>(&argument)) {
      SetArgument(i, local->count * local->type.size, nullptr);
    } else if (const auto* own = std::get_if<PerDeviceArgument>(&argument)) {
      SetOwnArgument(i, *own);
    }
  }
}

void BoundKernel::SetOwnArgument(size_t index, const PerDeviceArgument& argument) {
  using Holds = PerDeviceArgument::Holds;
  const Parameter& parameter = launch_.signature().parameters[index];
  const std::string bytes = argument.bytes(pool().device());
  if (parameter.is_array()) SetBuffer(index, nullptr, 0);
  SetArgument(index, bytes.size(), bytes.data());
  if (argument.holds == Holds::kValue || argument.holds == Holds::kSampler) return;

  cl_mem memory = nullptr;
  std::memcpy(&memory, bytes.data(), sizeof memory);
  if (memory == nullptr) return;
  writes_users_buffers_ |= !parameter.read_only;
  const auto flags = Query<cl_mem_flags>(clGetMemObjectInfo, memory, CL_MEM_FLAGS);
  if (parameter.read_only && (flags & CL_MEM_USE_HOST_PTR) == 0) return;
  if (posting_.backup) {
    throw DriverError(fmt::format("cannot stand in, as {} is your own memory", parameter.name));
  }
  users_memory_ = worker().tether().Expose();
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

Event BoundKernel::Enqueue(NdRange grid, const Event& after) const {
  if (launch_.announcer() && pool().quirks().emulated) {
    const uint32_t split = launch_.loop().split();
    launch_.announcer()(kernel(), {grid.offset[split], grid.offset[split] + grid.global[split]});
  }
  target_.form->encoding().Apply(grid);
  cl_command_queue queue = worker().compute_queue();
  const auto launch = [&] {
    return Event::Enqueue("run the kernel", after, clEnqueueNDRangeKernel, queue, kernel(),
                          grid.dimensions, grid.offset.data(), grid.global.data(),
                          grid.local.data());
  };
  if (!pool().quirks().kernels_take_turns) return launch();
  return pool().turns().Take(target_.entry->name, queue, launch);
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
