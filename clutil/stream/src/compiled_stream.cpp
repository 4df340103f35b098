#include "stream/compiled_stream.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <utility>

#include "api/internals.hpp"
#include "api/run_loop.hpp"
#include "devices/declared_work.hpp"
#include "report/readable.hpp"
#include "scheduler/rounding.hpp"
#include "stream/generator.hpp"

namespace clutil::detail::stream {
namespace {

// At the bottleneck. Handing a batch on then costs a percent or two.
constexpr Seconds kBatchTime{0.02};
// While costs are unknown: enough to time, and few enough for one work-item of a GPU.
constexpr uint64_t kLeastBatch = 4096;
// A batch's longest tape stays in a CPU's last cache, or fills the widest GPU.
constexpr double kTapeBytesOnCpu = 4 << 20;
constexpr double kTapeBytesOnGpu = 16 << 20;
// All of its tapes may take as much as so many of those.
constexpr double kTapesPerBatch = 8;
// For a batch size that the user chose. Kernels count items in 32 bits.
constexpr double kMostTapeBytes = 1 << 30;
// All but the first of a block's windows can be prefetched.
constexpr uint64_t kWindowsPerBlock = 4;
// A loop has about so many blocks for each compute unit, to fill the devices and balance them.
constexpr uint64_t kBlocksPerComputeUnit = 8;

bool HasType(const Runtime& runtime, DeviceType type) {
  return std::ranges::any_of(runtime.devices(),
                             [&](const Device& device) { return device.info().type == type; });
}

bool OnlyCpus(const Runtime& runtime) {
  return !HasType(runtime, DeviceType::kGpu) && !HasType(runtime, DeviceType::kAccelerator);
}

ChipLimits LimitsOf(const Runtime& runtime) {
  if (runtime.devices().empty())
    throw Error("a Stream needs an OpenCL device, and this Runtime has none", CL_DEVICE_NOT_FOUND);
  ChipLimits limits{UINT64_MAX, UINT64_MAX};
  for (const Device& device : runtime.devices()) {
    // Drivers keep a little local memory for themselves.
    limits = {std::min(limits.local_bytes, device.info().local_memory_bytes / 8 * 7),
              std::min(limits.constant_bytes, device.info().max_constant_bytes)};
  }
  return limits;
}

std::vector<Shape> ShapesFor(const Runtime& runtime) {
  std::vector<Shape> shapes;
  if (HasType(runtime, DeviceType::kCpu)) shapes = {Shape::kLoop, Shape::kLoops};
  if (!OnlyCpus(runtime)) shapes.push_back(Shape::kLanes);
  if (HasType(runtime, DeviceType::kGpu)) shapes.push_back(Shape::kPrefetch);
  return shapes;
}

template <class Member>
auto Each(std::span<const Part> parts, Member member) {
  std::vector<std::remove_cvref_t<std::invoke_result_t<Member, const Part&>>> values;
  for (const Part& part : parts) values.push_back(std::invoke(member, part));
  return values;
}

bool Checks(const Runtime& runtime) { return Internals::Of(runtime)->settings.check; }

// A stateless part's loop has a row of `kLanes` items for each block, and a group takes a row.
Kernel KernelOf(size_t position, const Program& program, const CompiledStream& stream) {
  const Part& part = stream.parts[position];
  if (part.stateful)
    return stream.runtime.Combine(part.name,
                                  {{"in order", program, KernelName(position, Shape::kLoop)}});
  std::vector<Variant> variants;
  const auto add = [&](const char* name, Shape shape, DeviceType type, uint64_t group) {
    if (!HasType(stream.runtime, type) || !CanTake(part, shape, stream.network)) return;
    Variant& variant = variants.emplace_back(name, program, KernelName(position, shape));
    variant.Only(type).WorkGroup(group).Tile(DivideRoundingUp(kLanes, group));
  };
  add("loop", Shape::kLoop, DeviceType::kCpu, 1);
  add("a loop for each filter", Shape::kLoops, DeviceType::kCpu, 1);
  add("lanes", Shape::kLanes, DeviceType::kGpu, kLanes);
  add("prefetch", Shape::kPrefetch, DeviceType::kGpu, kLanes + kMemoryLanes);
  add("accelerator's lanes", Shape::kLanes, DeviceType::kAccelerator, kLanes);
  return stream.runtime.Combine(part.name, variants);
}

/// How the indices of a part's loop stand for its units.
struct Blocks {
  uint64_t units;
  uint64_t each;

  Range UnitsOf(Range indices) const {
    return {std::min(indices.begin * each, units), std::min(indices.end * each, units)};
  }
};

std::vector<Argument> TapeArguments(const Actor& actor, Range firings, Blocks blocks,
                                    const Batch& batch, std::span<const TapeBuffer> tape_buffers,
                                    std::vector<Argument>& starts) {
  using Mode = ArrayArgument::Mode;
  std::vector<Argument> arguments;
  for (const Mode mode : {Mode::kIn, Mode::kOut}) {
    for (const Port& port : mode == Mode::kIn ? actor.inputs : actor.outputs) {
      const uint64_t at = firings.begin * port.rate - batch.tapes[port.tape].begin;
      ArrayArgument array = tape_buffers[port.tape].Describe();
      array.mode = mode;
      array.exact = true;
      arguments.push_back(Describe(Access(std::move(array)).Mapped([=](Range indices) {
        const Range units = blocks.UnitsOf(indices);
        const uint64_t first = at + units.begin * port.rate;
        return Range{first, first + port.Reach(units.size())};
      })));
      starts.push_back(Describe(static_cast<cl_uint>(at)));
    }
  }
  return arguments;
}

// How many firings of each of a part's nodes have input, from the start of a unit on.
std::vector<cl_uint> CountFirings(const Part& part, uint64_t unit,
                                  std::span<const uint64_t> lengths, const Network& network) {
  std::vector<cl_uint> counts;
  for (const Actor& node :
       std::span(network.nodes).subspan(part.nodes().begin, part.nodes().size())) {
    const Range left{unit * (node.firings / part.actor().firings), Firings(node, lengths)};
    counts.push_back(static_cast<cl_uint>(std::min<uint64_t>(left.size(), UINT32_MAX)));
  }
  return counts;
}

// An emulated device is to charge for the filters' firings, whatever the kernel's work-items are.
Launch::Announcer AnnouncerOf(const Part& part, Blocks blocks, const Network& network) {
  std::vector<DeclaredCost> costs;
  for (size_t node = part.nodes().begin; node < part.nodes().end; ++node) {
    const uint64_t firings = network.nodes[node].firings / part.actor().firings;
    if (const FilterSettings* filter = network.filters[node])
      costs.push_back({filter->name.c_str(), static_cast<double>(firings)});
  }
  return [costs = std::move(costs), blocks, root = network.root](cl_kernel kernel, Range indices) {
    const DeclaredItems items{0, blocks.UnitsOf(indices).size()};
    clSetKernelArg(kernel, kDeclaredItemsIndex, sizeof items, &items);
    clSetKernelArg(kernel, kDeclaredCostsIndex, std::span(costs).size_bytes(), costs.data());
  };
}

}  // namespace

CompiledStream::CompiledStream(const Runtime& on, Network graph, StreamOptions given)
    : runtime(on),
      network(std::move(graph)),
      options(std::move(given)),
      parts(Partition(network, LimitsOf(runtime), options.fuse)),
      actors(Each(parts, &Part::actor)),
      source(Generate(network, parts, ShapesFor(runtime), Checks(runtime))),
      blocks_(parts.size()),
      planner_(Each(parts, &Part::stateful), runtime.devices().size()) {
  SizeBatches();
  const Program program = Build(source);
  for (size_t i = 0; i < parts.size(); ++i) kernels_.push_back(KernelOf(i, program, *this));
}

Program CompiledStream::Build(const std::string& text) const {
  return Internals::MakeProgram(
      runtime, BuildFor(*Internals::Of(runtime), SourceTree::OfText(text, options.build),
                        Analyser::None("a stream's rates say what it touches")));
}

// Most streams end on whole units, and never need these.
Kernel CompiledStream::GuardedKernel(size_t part) {
  const std::scoped_lock lock(guarded_mutex_);
  if (guarded_kernels_.empty()) {
    const Program program =
        Build(Generate(network, parts, std::array{Shape::kGuarded}, Checks(runtime)));
    std::vector<Kernel> kernels;
    kernels.reserve(parts.size());
    for (size_t i = 0; i < parts.size(); ++i) {
      kernels.push_back(runtime.Combine(parts[i].name + " at the end",
                                        {{"guarded", program, KernelName(i, Shape::kGuarded)}}));
    }
    guarded_kernels_ = std::move(kernels);
  }
  return guarded_kernels_[part];
}

void CompiledStream::SizeBatches() {
  const uint64_t round = network.tapes.front().items;
  // For each item of the input.
  double longest = static_cast<double>(network.tapes.front().type.size);
  double all = longest;
  for (const Actor& actor : actors) {
    for (const Port& port : actor.outputs) {
      const Tape& tape = network.tapes[port.tape];
      const double bytes =
          static_cast<double>(tape.items * tape.type.size) / static_cast<double>(round);
      longest = std::max(longest, bytes);
      all += bytes;
    }
  }
  if (const uint64_t most = Truncate(kMostTapeBytes / longest, UINT64_MAX); options.batch > most) {
    throw Error(fmt::format("a batch of {} items is too large for this graph; take at most {}",
                            CountText(options.batch), CountText(most)));
  }
  const double room = OnlyCpus(runtime) ? kTapeBytesOnCpu : kTapeBytesOnGpu;
  const uint64_t most =
      std::max(round, Truncate(room / std::max(longest, all / kTapesPerBatch), UINT64_MAX));
  batch_sizes_ = {std::clamp(kLeastBatch, round, most), most};
  if (options.batch != 0) batch_sizes_ = {options.batch, options.batch};
}

uint64_t CompiledStream::NextBatchSize() {
  const std::scoped_lock lock(mutex_);
  const std::optional<Seconds> period = planner_.NextPeriod();
  return std::max(batch_sizes_.begin,
                  period ? Truncate(kBatchTime / *period, batch_sizes_.end) : 0);
}

// A part's model counts in blocks, so their size changes only when it is far from the best.
uint64_t CompiledStream::ChooseBlock(size_t part, uint64_t units) {
  const Part& own = parts[part];
  uint64_t wanted = 0;
  for (const Device& device : runtime.devices())
    wanted += kBlocksPerComputeUnit * device.info().compute_units;
  const uint64_t most = own.window * (own.prefetches ? kWindowsPerBlock : 1);
  const uint64_t best = std::min(most, std::max(LeastWindow(own), std::bit_ceil(units / wanted)));
  const std::scoped_lock lock(mutex_);
  uint64_t& block = blocks_[part];
  if (best > 2 * block || 2 * best < block) block = best;
  return block;
}

PartState CompiledStream::InitialState(size_t part) const {
  PartState state;
  if (!parts[part].stateful) return state;
  for (const FilterVariable& variable : network.filters[parts[part].nodes().begin]->state) {
    state.emplace_back().resize(variable.bytes.size());
    std::memcpy(state.back().data(), variable.bytes.data(), variable.bytes.size());
  }
  return state;
}

std::shared_ptr<Launch> CompiledStream::Prepare(const Kernel& kernel, const Loop& loop,
                                                const Share& share, uint64_t block,
                                                std::span<const cl_uint> limits,
                                                std::span<int32_t> fault) const {
  const Part& own = parts[share.part];
  PartState& state = share.state;
  const Blocks blocks{share.units.size(), block};
  std::vector<Argument> values;
  std::vector<Argument> arguments =
      TapeArguments(own.actor(), share.units, blocks, share.batch, share.tape_buffers, values);
  for (size_t i = 0; i < state.size(); ++i) {
    ArrayArgument variable = DescribeArray(ArrayArgument::Mode::kInOut, state[i]);
    variable.exact = true;
    variable.type = network.filters[own.nodes().begin]->state[i].type;
    arguments.push_back(Describe(Access(std::move(variable)).Whole()));
  }
  if (!limits.empty()) {
    ArrayArgument array = DescribeArray(ArrayArgument::Mode::kIn, limits);
    array.exact = true;
    arguments.push_back(Describe(Access(std::move(array)).Whole()));
  }
  std::ranges::move(values, std::back_inserter(arguments));
  arguments.push_back(Describe(static_cast<cl_uint>(blocks.units)));
  arguments.push_back(Describe(static_cast<cl_uint>(blocks.each)));
  if (Checks(runtime)) arguments.push_back(Describe(Reduce(fault, std::ranges::max, 0)));

  auto launch = std::make_shared<Launch>(Internals::Of(kernel), Geometry::Of(Internals::Of(loop)),
                                         std::move(arguments), *Internals::Of(runtime));
  launch->AnnounceWith(AnnouncerOf(own, blocks, network));
  return launch;
}

Report CompiledStream::RunGuarded(const Share& share, std::span<const uint64_t> lengths,
                                  const std::stop_token& cancel) {
  const std::vector<cl_uint> limits =
      CountFirings(parts[share.part], share.units.begin, lengths, network);
  std::array<int32_t, 1> fault{};
  const Loop loop(1);
  const auto launch =
      Prepare(GuardedKernel(share.part), loop, share, share.units.size(), limits, fault);
  Report report =
      RunLaunch(*Internals::Of(runtime), Internals::Of(loop), launch, {.cancel = cancel});
  if (fault[0] != 0) throw Error(ExplainFault(fault[0], network));
  for (DeviceReport& device : report.devices) device.items *= share.units.size();
  return report;
}

Report CompiledStream::Run(const Share& share, const std::stop_token& cancel) {
  const size_t part = share.part;
  const Part& own = parts[part];
  const uint64_t units = share.units.size();
  const Blocks blocks{units, own.stateful ? units : ChooseBlock(part, units)};
  std::array<int32_t, 1> fault{};
  const Loop loop = own.stateful ? Loop(1) : Loop(kLanes, DivideRoundingUp(units, blocks.each));
  const auto launch = Prepare(kernels_[part], loop, share, blocks.each, {}, fault);

  std::vector<uint64_t> done(runtime.devices().size());
  const double items_per_unit =
      static_cast<double>(network.tapes.front().items) / static_cast<double>(own.actor().firings);
  LoopContext context{.cancel = cancel};
  context.observer = [&](const ChunkRecord& chunk) {
    const uint64_t count = blocks.UnitsOf(chunk.range).size();
    done[chunk.device] += count;
    const std::scoped_lock lock(mutex_);
    planner_.Observe(part, chunk, static_cast<double>(count) * items_per_unit);
  };
  std::unique_lock lock(mutex_);
  context.planned_device = planner_.NextDevice(part);
  if (!own.stateful) context.spare = planner_.Spare();
  lock.unlock();

  Report report = RunLaunch(*Internals::Of(runtime), Internals::Of(loop), launch, context);
  if (fault[0] != 0) throw Error(ExplainFault(fault[0], network));
  for (size_t i = 0; i < done.size(); ++i) report.devices[i].items = done[i];
  lock.lock();
  if (context.planned_device && done[*context.planned_device] == 0 && !report.cancelled())
    planner_.Missed(part, *context.planned_device);
  return report;
}

}  // namespace clutil::detail::stream
