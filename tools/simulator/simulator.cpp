#include "simulator/simulator.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <queue>

#include "scheduler/launch_kind.hpp"
#include "scheduler/loop_controller.hpp"
#include "scheduler/rng.hpp"

namespace clutil::detail {
namespace {

/// As the executor has them for a kernel over one dimension.
constexpr uint64_t kLoopGrain = 64;
constexpr uint64_t kDeviceGrain = 256;
constexpr size_t kQueueDepth = 4;

/// Noise averages out over launches longer than this, as it does on the emulated devices.
constexpr Seconds kNoiseSpan{0.01};

/// Shares of a CPU's cores between which it goes from harmless to as harmful as it gets. They
/// reproduce an H100 beside 12, 14 and 15 busy cores of 16.
constexpr double kHarmlessLoad = 0.7;
constexpr double kWorstLoad = 0.95;

/// As a share of the time so far, so that a loop of years is simulated at once.
constexpr double kCoarsestWatch = 1e-3;
/// With nothing but hung devices left, the simulation ends here.
constexpr Seconds kForever = std::chrono::hours(1);

/// What happens to a chunk, in order. The first three each need an engine of its device.
enum Step : size_t { kUpload, kKernel, kDownload, kFinish };

struct Event {
  Seconds time;
  size_t chunk;
  Step step;

  friend bool operator>(const Event& a, const Event& b) {
    return a.time != b.time ? a.time > b.time : a.chunk > b.chunk;
  }
};

struct Engines {
  std::array<Seconds, kFinish + 1> free_at{};  ///< The last is the worker that reports results.
  Seconds enqueued{};
  size_t launches = 0;
  LaunchKinds compiled;
  double load = 0;  ///< The share of its compute units in the latest kernel.
};

class Simulator final : private LoopDriver {
 public:
  Simulator(const Machine& machine, const AnyPolicy& policy, const SimulationOptions& options)
      : machine_(machine),
        options_(options),
        controller_(DescribeLoop(machine, options), policy.Make(),
                    {.past = {.prior = options.prior, .other_scalars = options.other_scalars},
                     .patience = options.patience},
                    *this),
        rng_(options.seed),
        engines_(machine.devices.size()) {}

  Simulation Run() {
    Assign();
    while (!controller_.scheduler().done() || !controller_.idle()) {
      if (controller_.stopping()) throw BadMachine("no device is left to finish the loop");
      const Seconds next = events_.empty() ? Seconds::max() : events_.top().time;
      if (next_watch_ < std::min(next, wake_time_)) {
        now_ = next_watch_;
        Watch(/*last_hope=*/std::min(next, wake_time_) == Seconds::max());
      } else if (wake_time_ < next) {
        now_ = wake_time_;
        Assign();
      } else {
        const Event event = events_.top();
        events_.pop();
        now_ = event.time;
        Handle(event);
      }
    }
    result_.time = now_;
    result_.learned = controller_.scheduler().Learned();
    for (size_t device = 0; device < engines_.size(); ++device) {
      result_.why_unused.push_back(controller_.scheduler().WhyUnused(device));
    }
    return std::move(result_);
  }

 private:
  Seconds Vary(Seconds delay) { return delay * rng_.Between(0.5, 1.5); }

  Seconds Notice() {
    const Host& host = options_.host;
    return Vary(host.notice + (rng_.Chance(host.stall_chance) ? host.stall : Seconds{}));
  }

  void Assign() {
    controller_.Dispatch(now_);
    wake_time_ = controller_.dispatch_time();
    if (wake_time_ != Seconds::max()) wake_time_ = std::max(wake_time_, now_) + Notice();
  }

  void Watch(bool last_hope) {
    controller_.Watch(now_);
    next_watch_ = std::max(controller_.watch_time(), now_ * (1 + kCoarsestWatch));
    if (last_hope && now_ > kForever) throw BadMachine("a device hangs, and the loop never ends");
  }

  bool GiveUp(size_t lane) override { return !Exposed(lane); }

  // A backup works on copies, whatever its device.
  bool Exposed(size_t lane) const override {
    return !controller_.tracker().IsBackup(lane) &&
           (options_.body || machine_.devices[lane].link_bytes_per_second == 0);
  }

  bool Run(const Order& order) override {
    const ChunkRecord& chunk = order.chunk;
    const SimulatedDevice& device = machine_.devices[chunk.device];
    Engines& engines = engines_[chunk.device];
    if (++engines.launches > device.fail_after_launches) {
      if (device.hangs) return true;
      controller_.PutBack(order.lane, chunk, ChunkFault{.why_dropped = "it failed"});
      return false;
    }
    engines.enqueued = std::max(engines.enqueued, now_) + Vary(options_.host.enqueue);
    if (engines.launches == 1) engines.enqueued += Vary(options_.host.first_chunk);
    if (!device.compiles_in_kernel) engines.enqueued += CompileTime(chunk);
    events_.push({engines.enqueued + device.latency, orders_.size(), kUpload});
    orders_.push_back(order);
    return true;
  }

  void Handle(Event event) {
    auto& [lane, chunk] = orders_[event.chunk];
    Engines& engines = engines_[chunk.device];
    Seconds& free_at = engines.free_at[event.step];
    if (event.step == kFinish) return Finish(lane, chunk);
    if (free_at > now_) return events_.push({free_at, event.chunk, event.step});

    const Seconds busy = event.step == kKernel ? RunKernel(chunk) : TransferTime(chunk);
    free_at = now_ + busy;
    if (busy > Seconds::zero()) {
      *std::array{&chunk.upload, &chunk.kernel, &chunk.download}[event.step] = {now_, free_at,
                                                                                busy};
    }
    Seconds next = free_at;
    if (event.step == kDownload) {
      next = engines.free_at[kFinish] = std::max(engines.free_at[kFinish], next + Notice());
    }
    events_.push({next, event.chunk, static_cast<Step>(event.step + 1)});
  }

  void Finish(size_t lane, ChunkRecord chunk) {
    if (!controller_.Claim(lane, chunk.range, now_)) return;
    chunk.finished = now_;
    if (options_.body) {
      chunk.upload = chunk.download = {};
      chunk.kernel = {chunk.assigned, now_, now_ - chunk.assigned};
    } else if (machine_.devices[chunk.device].link_bytes_per_second > 0) {
      chunk.bytes_up = chunk.bytes_down =
          static_cast<uint64_t>(Items(chunk.range.size()) * machine_.bytes_per_item);
    }
    result_.chunks.push_back(chunk);
    controller_.Finish(lane, chunk);
    Assign();
  }

  double Items(uint64_t indices) const {
    return static_cast<double>(indices) * static_cast<double>(options_.items_per_index);
  }

  Seconds CompileTime(const ChunkRecord& chunk) {
    const bool first = engines_[chunk.device].compiled.Add(controller_.loop(), chunk.range);
    return first ? Vary(machine_.devices[chunk.device].compile) : Seconds{};
  }

  Seconds RunKernel(const ChunkRecord& chunk) {
    const SimulatedDevice& device = machine_.devices[chunk.device];
    const double load = chunk.compute_units == 0
                            ? 1
                            : static_cast<double>(chunk.compute_units) / device.compute_units;
    engines_[chunk.device].load = load;

    const auto all = static_cast<double>(machine_.items);
    const double cost =
        device.MeanCost(Items(chunk.range.begin) / all, Items(chunk.range.end) / all);
    Seconds time(std::max(Items(chunk.range.size()) / load, device.width) * cost /
                 device.items_per_second);
    const double noise = device.noise * std::min(1.0, std::sqrt(kNoiseSpan / time));
    time *= rng_.Between(1 - noise, 1 + noise);
    const Seconds unaffected = std::clamp(device.slow_after - now_, Seconds{}, time);
    return unaffected + (time - unaffected) * device.slow_factor + device.launch +
           (device.compiles_in_kernel ? CompileTime(chunk) : Seconds{});
  }

  Seconds TransferTime(const ChunkRecord& chunk) const {
    const SimulatedDevice& device = machine_.devices[chunk.device];
    if (device.link_bytes_per_second == 0) return {};
    double load = 0;
    for (size_t other = 0; other < engines_.size(); ++other) {
      const bool busy = machine_.devices[other].is_cpu && engines_[other].free_at[kKernel] >= now_;
      if (busy) load = std::max(load, engines_[other].load);
    }
    const double harm = std::clamp((load - kHarmlessLoad) / (kWorstLoad - kHarmlessLoad), 0.0, 1.0);
    return Seconds(Items(chunk.range.size()) * machine_.bytes_per_item /
                   (device.link_bytes_per_second * (1 - harm * device.interference)));
  }

  const Machine& machine_;
  const SimulationOptions& options_;
  LoopController controller_;
  Rng rng_;
  std::vector<Engines> engines_;
  std::vector<Order> orders_;
  std::priority_queue<Event, std::vector<Event>, std::greater<>> events_;
  Seconds now_{};
  Seconds wake_time_ = Seconds::max();
  Seconds next_watch_{};
  Simulation result_;
};

}  // namespace

LoopState DescribeLoop(const Machine& machine, const SimulationOptions& options) {
  const bool rows = options.items_per_index > 1;
  LoopState loop{.range = {0, machine.items / options.items_per_index},
                 .grain = rows ? 1 : kLoopGrain,
                 .items_per_index = options.items_per_index,
                 .watched = options.watched};
  for (const SimulatedDevice& device : machine.devices) {
    loop.devices.push_back({.name = device.name,
                            .is_cpu = device.is_cpu,
                            .shares_memory = device.link_bytes_per_second == 0,
                            .divisible = device.divisible,
                            .compute_units = device.compute_units,
                            .grain = rows ? 1 : kDeviceGrain,
                            .max_queued = options.body ? 1 : kQueueDepth});
  }
  return loop;
}

Simulation Simulate(const Machine& machine, const AnyPolicy& policy,
                    const SimulationOptions& options) {
  return Simulator(machine, policy, options).Run();
}

}  // namespace clutil::detail
