#include "executor/bound_kernel.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "executor/piece_plan.hpp"
#include "launch/configs.hpp"
#include "launch/type_check.hpp"
#include "memory/changes.hpp"
#include "memory/windows.hpp"

namespace clutil::detail {
namespace {

void Fold(const ReductionArgument& reduction, std::byte* into, const std::vector<std::byte>& from) {
  reduction.fold(into, from.data(), from.size() / reduction.type.size);
}

template <class Object>
Object HandleIn(const std::string& bytes) {
  Object object = nullptr;
  std::memcpy(&object, bytes.data(), sizeof(void*));
  return object;
}

// Null if the argument has none.
cl_context ContextOf(PerDeviceArgument::Holds holds, const std::string& bytes) {
  if (holds == PerDeviceArgument::Holds::kValue || HandleIn<void*>(bytes) == nullptr)
    return nullptr;
  return holds == PerDeviceArgument::Holds::kSampler
             ? Query<cl_context>(clGetSamplerInfo, HandleIn<cl_sampler>(bytes), CL_SAMPLER_CONTEXT)
             : Query<cl_context>(clGetMemObjectInfo, HandleIn<cl_mem>(bytes), CL_MEM_CONTEXT);
}

}  // namespace

BoundKernel::BoundKernel(const Launch& launch, const DeviceAssignment& assignment, Target target)
    : launch_(launch),
      assignment_(assignment),
      target_(std::move(target)),
      callable_(launch, assignment.indices) {}

BoundKernel::~BoundKernel() { GiveBackKernel(); }

Placement::Request BoundKernel::RequestBytes(const SlicedArray& array, RangeSet bytes,
                                             RangeSet writes) const {
  Placement::Request request{array, std::move(bytes), target_, queues(), std::move(writes)};
  request.write_through = assignment_.protection == Protection::kWriteThrough;
  request.follows = assignment_.ahead;
  return request;
}

void BoundKernel::GiveBackKernel() {
  if (kernel_) target_.binary->GiveBack(*target_.entry, std::move(kernel_));
}

void BoundKernel::Use(const Target& target) {
  const bool begun = opened_ || callable_.has_run();
  if (begun && launch_.has_whole_output() && !SamePlacement(target, target_)) return;
  GiveBackKernel();
  target_ = target;
  if (opened_ && !target.on_host()) opened_ = SamePlacement(target, *placed_for_);
}

void BoundKernel::Open(const Stopwatch& stopwatch, ChunkRecord& chunk) {
  try {
    SetPlainArguments();
    if (!opened_) PlacePerLoop(stopwatch, chunk);
    for (const LoopPlacement& per_loop : per_loop_) SetArray(*per_loop.array, *per_loop.placement);
  } catch (...) {
    GiveBackKernel();
    throw;
  }
  if (opened_) return;
  // Unless it is a copy, what the kernel writes there is the array from now on.
  for (const LoopPlacement& per_loop : per_loop_) {
    if (!per_loop.placement->copied()) per_loop.placement->Settle(true);
    if (per_loop.window && ChangesForGood(*per_loop.array)) irreversible_ = true;
  }
  placed_for_ = target_;
  opened_ = true;
}

void BoundKernel::PlacePerLoop(const Stopwatch& stopwatch, ChunkRecord& chunk) {
  per_loop_.clear();
  sliced_.clear();
  const auto exclusive = queues().Exclusive();
  Transfer upload(queues(), Transfer::Direction::kUp, stopwatch);
  try {
    // Whole arrays first: they cannot stream, so they must not find the memory taken.
    for (const SlicedArray& array : launch_.arrays()) {
      if (array.whole()) PlaceWhole(array, chunk.range == assignment_.indices, upload);
    }
    upload.Complete();
  } catch (...) {
    upload.Abandon();
    if (assignment_.cache != nullptr) assignment_.cache->Clear();
    throw;
  }
  PrepareSliced();
  chunk.bytes_up += upload.bytes();
  for (const LoopPlacement& per_loop : per_loop_) chunk.bytes_down += per_loop.placement->fetched();
}

// A backup must stay free to be given up until it has won, so it claims first. The watch's
// scope then keeps the loop from ending.
std::exception_ptr BoundKernel::RunOnHost(Range indices, ChunkTask& task) {
  ChunkRecord& chunk = task.chunk;
  const DriverWatch::Exposure exposure = assignment_.backup ? nullptr : queues().watch().Expose();
  chunk.bytes_down += callable_.Fetch(indices, queues().deadline());
  if (assignment_.backup) task.claim(indices);
  for (const SlicedArray& array : launch_.arrays()) array.ClaimOutput(array.Writes(indices));

  const uint32_t threads =
      chunk.compute_units != 0 ? chunk.compute_units : resources().compute_units();
  const auto begin = Clock::now();
  const auto busy = resources().memory().host().CountCpuPiece();
  std::exception_ptr thrown =
      callable_.Run(target_.layout->variant().host, indices, {threads, assignment_.repeatable});
  if (thrown) return thrown;
  ran_ = Hull(ran_, indices);
  Extend(chunk.kernel, task.stopwatch.StageOf({begin, Clock::now()}));
  if (!assignment_.backup) task.claim(indices);
  for (size_t i = 0; i < launch_.arguments().size(); ++i) {
    if (launch_.reduction(i) != nullptr) Accumulate(i, callable_.Share(i));
  }
  return nullptr;
}

void BoundKernel::PlaceWhole(const SlicedArray& array, bool alone, Transfer& upload) {
  Placement::Request request = RequestFor(array, assignment_.indices);
  // Other chunks may never run, and what they would have written is brought back too.
  const bool entire = alone && assignment_.indices == launch_.loop().indices();
  request.read = !(entire && array.plan().overwritten && request.writes == request.bytes);
  LoopPlacement& per_loop = per_loop_.emplace_back(LoopPlacement{&array, array.merged() && !alone});
  const auto keep = [&](Placement placement) {
    per_loop.placement = std::make_shared<Placement>(std::move(placement));
  };
  if (!per_loop.merged) {
    if (auto in_place = Placement::InPlace(request)) return keep(std::move(*in_place));
    per_loop.window = frugal_ ? FindWindow(request) : ObtainWindow(request);
    if (per_loop.window) return keep(Placement::InWindow(request, *per_loop.window, upload));
  }
  DeviceMemory& memory = resources().memory();
  const uint64_t bytes = memory.buffers().Rounded(request.span().size());
  memory.MakeRoom(bytes, queues());
  per_loop.grant = memory.budget().Hold(bytes);
  if (assignment_.cache != nullptr && !array.written() && !array.resident()) {
    per_loop.placement = assignment_.cache->Get(request, upload);
    return;
  }
  if (assignment_.cache != nullptr && !array.resident() && request.read) {
    per_loop.before.resize(request.span().end);
    array.Host(request.span()).PackInto(&per_loop.before[request.span().begin]);
    per_loop.after = per_loop.before;
    request.shadow = per_loop.after.data();
  }
  keep(Placement::Copied(request, upload));
}

void BoundKernel::PrepareSliced() {
  const auto expected = [&](const SlicedArray& array) {
    const Range indices = array.resident() ? assignment_.home : assignment_.indices;
    const bool wanted = array.resident() ? !indices.empty() : array.plan().interleaved;
    return RequestBytes(array, wanted ? SetOf(array.Span(indices)) : RangeSet(), {});
  };
  sliced_.reserve(launch_.arrays().size());
  for (const SlicedArray& array : launch_.arrays()) {
    if (!array.whole())
      sliced_.push_back({&array, FindWindow(expected(array)), WrapAllChunks(array)});
  }
  // Only now, so that a new window evicts none that this loop is about to use.
  for (Sliced& sliced : sliced_) {
    if (!sliced.window && !frugal_) sliced.window = ObtainWindow(expected(*sliced.array));
  }
}

// Buffers around the parts of chunks would overlap, and so keep displacing each other. One around
// them all serves every chunk of the device that gets it; other devices copy their parts.
std::optional<Placement> BoundKernel::WrapAllChunks(const SlicedArray& array) const {
  if (!array.plan().overlapping || !resources().shares_memory()) return std::nullopt;
  Placement::Request request{array, SetOf(array.Span(assignment_.indices)), target_, queues(), {},
                             false};
  // A driver with a copy of its own would miss what reaches the host later.
  const ResidentArray* const resident = array.resident();
  const bool complete = !assignment_.arriving && (!resident || resident->IsAtHome(request.bytes));
  if (!complete && !resources().quirks().coherent_host_memory) return std::nullopt;
  return Placement::InPlace(request);
}

uint64_t BoundKernel::ReturnOutputs(const Stopwatch& stopwatch) {
  uint64_t bytes = 0;
  for (const LoopPlacement& per_loop : per_loop_) {
    if (per_loop.array->written() && !per_loop.merged && opened_)
      bytes += ReturnOutput(per_loop, stopwatch);
  }
  return bytes;
}

uint64_t BoundKernel::ReturnOutput(const LoopPlacement& per_loop, const Stopwatch& stopwatch) {
  const Placement& placement = *per_loop.placement;
  const auto download = std::make_shared<Transfer>(queues(), Transfer::Direction::kDown, stopwatch);
  const auto settle = [&](bool succeeded) {
    placement.Settle(succeeded);
    if (ChangesForGood(*per_loop.array)) irreversible_ = true;
  };
  try {
    const auto steps = [&placement, &queues = queues()](Transfer& transfer) {
      const auto exclusive = queues.Exclusive();
      try {
        if (const Event mapped = placement.Return(queues, transfer, {})) {
          Flush(queues.compute_queue());
          queues.Await(mapped);
        }
        transfer.Complete();
      } catch (...) {
        queues.Quiesce();
        throw;
      }
    };
    if (!placement.resident()) Transfer::Watched(download, steps);
  } catch (...) {
    if (download->touched_host() || !placement.copied()) settle(false);
    throw;
  }
  if (!per_loop.before.empty()) {
    ApplyChanges(per_loop.before.data(), per_loop.after.data(),
                 per_loop.array->Host(Hull(placement.writes())));
  }
  settle(true);
  return download->bytes();
}

void BoundKernel::FoldShares() const {
  for (size_t i = 0; i < shares_.size(); ++i) {
    if (!shares_[i].empty()) Fold(*launch_.reduction(i), launch_.reduction(i)->data, shares_[i]);
  }
}

bool BoundKernel::Economise() {
  resources().memory().FreeIdle(queues());
  return !opened_ && !std::exchange(frugal_, true);
}

void BoundKernel::NoteEffect(Range indices) {
  ran_ = Hull(ran_, indices);
  const auto changes = [&](const Sliced& sliced) { return ChangesForGood(*sliced.array); };
  const auto changes_whole = [&](const LoopPlacement& per_loop) {
    return ChangesForGood(*per_loop.array) && !per_loop.placement->copied();
  };
  if (has_effects_ || std::ranges::any_of(sliced_, changes) ||
      std::ranges::any_of(per_loop_, changes_whole)) {
    irreversible_ = true;
  }
}

bool BoundKernel::SpoilOutputs() {
  bool spoiled = false;
  for (const LoopPlacement& per_loop : per_loop_) {
    if (!per_loop.array->updated()) continue;
    spoiled = true;
    if (per_loop.placement->copied()) continue;
    per_loop.placement->Settle(false);
    if (ChangesForGood(*per_loop.array)) irreversible_ = true;
  }
  return spoiled;
}

std::optional<DeviceCopy> BoundKernel::CopyToMerge(const SlicedArray& array) const {
  const Range writes = Hull(array.Writes(ran_));
  if (writes.empty()) return std::nullopt;
  if (const std::byte* host = callable_.CopyToMerge(array, writes.begin))
    return DeviceCopy{&queues(), writes, nullptr, host};
  const auto per_loop = std::ranges::find(per_loop_, &array, &LoopPlacement::array);
  if (!opened_ || per_loop == per_loop_.end() || !per_loop->merged) return std::nullopt;
  return DeviceCopy{&queues(), writes, per_loop->placement.get()};
}

void BoundKernel::SetPlainArguments() {
  if (!kernel_) kernel_ = target_.binary->Borrow(*target_.entry);
  has_effects_ |= launch_.has_effects();
  if (launch_.has_effects()) RunOnlyOnce("the kernel does more than write its arrays");
  SetScalars(launch_.arguments());
  for (size_t i = 0; i < launch_.arguments().size(); ++i) {
    const Argument& argument = launch_.arguments()[i];
    if (const auto* local = std::get_if<LocalArgument>(&argument)) {
      SetArgument(i, local->count * local->type.size, nullptr);
    } else if (const auto* own = std::get_if<PerDeviceArgument>(&argument)) {
      SetOwnArgument(i, *own);
    }
  }
}

void BoundKernel::SetScalars(std::span<const Argument> arguments) const {
  for (size_t i = 0; i < arguments.size(); ++i) {
    if (!std::holds_alternative<ValueArgument>(launch_.arguments()[i])) continue;
    const std::string& bytes = std::get<ValueArgument>(arguments[i]).bytes;
    SetArgument(i, bytes.size(), bytes.data());
  }
}

void BoundKernel::SetOwnArgument(size_t index, const PerDeviceArgument& argument) {
  using Holds = PerDeviceArgument::Holds;
  const Parameter& parameter = launch_.signature().parameters[index];
  const std::string bytes = argument.bytes(resources().device());
  if (cl_context context = ContextOf(argument.holds, bytes);
      context != nullptr && context != resources().device().context()) {
    RejectArgument(launch_.signature(), index,
                   fmt::format("belongs to another context than that of {}; make it from the "
                               "Device that PerDevice passes",
                               resources().device().info().name));
  }
  if (parameter.is_array()) SetBuffer(index, nullptr, 0);
  SetArgument(index, bytes.size(), bytes.data());
  if (argument.holds == Holds::kValue || argument.holds == Holds::kSampler) return;

  auto* const memory = HandleIn<cl_mem>(bytes);
  if (memory == nullptr) return;
  has_effects_ |= !parameter.read_only;
  const auto flags = Query<cl_mem_flags>(clGetMemObjectInfo, memory, CL_MEM_FLAGS);
  if (parameter.read_only && (flags & CL_MEM_USE_HOST_PTR) == 0) return;
  RunOnlyOnce(parameter.name + " is your own memory");
}

// A device that is exposed is waited for, and so gets no backup.
void BoundKernel::RunOnlyOnce(std::string_view reason) {
  if (assignment_.backup) throw DriverError(fmt::format("cannot stand in, as {}", reason));
  users_memory_ = queues().watch().Expose();
}

bool BoundKernel::WorksInPlace(Range indices) const {
  const auto copied = [](const LoopPlacement& per_loop) { return per_loop.placement->copied(); };
  const auto in_place = [&](const Sliced& sliced) {
    const Placement::Request request = RequestFor(*sliced.array, indices);
    return sliced.wrapper || request.bytes.empty() || Placement::CanBeInPlace(request);
  };
  return std::ranges::none_of(per_loop_, copied) && std::ranges::all_of(sliced_, in_place);
}

// The upload of a halo must not land on what the piece before is still writing.
size_t BoundKernel::depth() const {
  const auto in_window = [](const Sliced& one) {
    return one.window && one.array->updated_with_halo();
  };
  return std::ranges::any_of(sliced_, in_window) ? 1 : kPipelineDepth;
}

// A kernel may ask whether a pointer is null without touching the array.
void BoundKernel::SetArray(const SlicedArray& array, const Placement& placement) {
  cl_mem buffer = placement.buffer();
  if (buffer == nullptr && array.size_bytes() > 0) {
    if (!placeholder_) {
      queues().watch().Await([&] {
        placeholder_ =
            Create("allocate device memory", clCreateBuffer, resources().device().context(),
                   CL_MEM_READ_WRITE, kBufferAlignment, nullptr);
      });
    }
    buffer = placeholder_.get();
  }
  for (const size_t index : array.plan().parameters) SetBuffer(index, buffer, placement.start());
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
  if (launch_.announcer() && resources().quirks().takes_declared_work) {
    const uint32_t split = launch_.loop().split();
    launch_.announcer()(kernel(), {grid.offset[split], grid.offset[split] + grid.global[split]});
  }
  target_.layout->encoding().Apply(grid);
  cl_command_queue queue = queues().compute_queue();
  const auto launch = [&] {
    return Event::Enqueue("run the kernel", after, clEnqueueNDRangeKernel, queue, kernel(),
                          grid.dimensions, grid.offset.data(), grid.global.data(),
                          grid.local.data());
  };
  if (!resources().quirks().kernels_take_turns) return launch();
  return resources().turns().Take(target_.entry->name, queue, launch);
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
