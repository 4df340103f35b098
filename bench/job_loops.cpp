// usage: job_loops MACHINE.json WORKLOADS.json, on that machine emulated.

#include <fmt/core.h>
#include <sys/resource.h>

#include <clutil/jobs.hpp>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <nlohmann/json.hpp>
#include <numeric>
#include <random>
#include <thread>

#include "bench/timing.hpp"
#include "devices/files.hpp"
#include "kernels.hpp"
#include "scheduler/machine.hpp"

namespace {

using namespace clutil;  // NOLINT(google-build-using-namespace)
using Json = nlohmann::json;
using Ints = std::vector<int>;

/// Lets threads through one at a time, in the order in which they came.
class Queueing {
 public:
  void Run(const std::function<void()>& action) {
    std::unique_lock lock(mutex_);
    const uint64_t task = next_++;
    turn_.wait(lock, [&] { return serving_ == task; });
    lock.unlock();
    action();
    lock.lock();
    ++serving_;
    turn_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable turn_;
  uint64_t next_ = 0;
  uint64_t serving_ = 0;
};

/// One loop, with data of its own.
struct Load {
  Load(const Program& program, const Json& json)
      : kernel(program.GetKernel(json.at("kernel").get<std::string>())),
        y(json.at("items").get<size_t>()) {}

  Report Run() { return ParallelFor(y.size(), kernel, InOut(y)); }
  Job Submit(const Client& client) { return client.Submit(y.size(), kernel, InOut(y)); }

  Kernel kernel;
  Ints y;
};

/// Keeps two jobs of a client under way until it is stopped, and counts the items of each device.
class Background {
 public:
  Background(const Client& client, const Load& load)
      : thread_([this, client, load](const std::stop_token& stop) { Feed(client, load, stop); }) {}

  void Stop() { thread_.request_stop(); }
  const std::vector<double>& items() {
    Stop();
    if (thread_.joinable()) thread_.join();
    return items_;
  }

 private:
  void Feed(const Client& client, const Load& load, const std::stop_token& stop) {
    std::vector loads(2, load);
    std::deque<Job> jobs;
    const auto collect = [&] {
      const Report report = jobs.front().Get();
      jobs.pop_front();
      items_.resize(std::max(items_.size(), report.devices.size()));
      for (size_t i = 0; i < report.devices.size(); ++i)
        items_[i] += static_cast<double>(report.devices[i].items);
    };
    for (size_t turn = 0; !stop.stop_requested();) {
      while (jobs.size() < 2) jobs.push_back(loads[turn++ % 2].Submit(client));
      if (jobs.front().WaitFor(Seconds(0.005))) collect();
    }
    for (const Job& job : jobs) job.Cancel();
    while (!jobs.empty()) collect();
  }

  std::vector<double> items_;
  std::jthread thread_;
};

double Sum(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

double ProcessorSeconds() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<double>(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         static_cast<double>(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

struct Scenarios {
  detail::Machine machine;
  Json workloads;
  Runtime runtime{{.cache_dir = ""}};
  Program program = runtime.Compile(kernels::kJobs);

  double TimeOf(size_t device, const std::string& kernel, double items) const {
    return items * machine.devices[device].CostOf(kernel) /
           machine.devices[device].items_per_second;
  }
  Load Warm(const Json& json) const {
    Load load(program, json);
    for (int run = 0; run < 3; ++run) load.Run();
    return load;
  }

  // Device time is worked out from the items done and the machine's true speeds.
  double ShareError() const {
    const Json& clients = workloads.at("shares");
    std::vector<Load> loads;
    for (const Json& client : clients) loads.push_back(Warm(client));
    std::deque<Background> running;
    std::vector<double> weights;
    for (const Json& client : clients) {
      running.emplace_back(Client(runtime, {.weight = weights.emplace_back(client.at("weight"))}),
                           loads[running.size()]);
    }
    std::this_thread::sleep_for(Seconds(6));
    for (Background& client : running) client.Stop();
    std::vector<double> times(loads.size());
    for (size_t i = 0; i < times.size(); ++i) {
      const std::vector<double>& items = running[i].items();
      for (size_t device = 0; device < items.size(); ++device)
        times[i] += TimeOf(device, loads[i].kernel.name(), items[device]);
    }
    double error = 0;
    for (size_t i = 0; i < times.size(); ++i) {
      fmt::print("weight {} of {:8} has {:.3f} of the device time\n", weights[i],
                 loads[i].kernel.name(), times[i] / Sum(times));
      error = std::max(error, std::abs(times[i] / Sum(times) - weights[i] / Sum(weights)));
    }
    fmt::print("the devices were {:.1f}% busy\n\n",
               100 * Sum(times) / 6 / static_cast<double>(machine.devices.size()));
    return error;
  }

  double SlowestPercent(int count, const std::function<void()>& request) const {
    std::mt19937 random(1);
    std::uniform_real_distribution<double> gap(
        0, 2 * workloads.at("urgent").at("gap_s").get<double>());
    std::vector<double> times;
    for (int i = 0; i < count; ++i) {
      std::this_thread::sleep_for(Seconds(gap(random)));
      times.push_back(bench::Seconds(request));
    }
    std::ranges::sort(times);
    return times[(times.size() * 99 + 99) / 100 - 1];
  }

  // Returns the gain and the loss.
  std::pair<double, double> Urgency() const {
    Load batch = Warm(workloads.at("batch"));
    Load urgent = Warm(workloads.at("urgent"));
    const double alone =
        static_cast<double>(batch.y.size()) / bench::Alternate(11, {[&] { batch.Run(); }})[0];
    double first_come = 0;
    {
      Queueing queue;
      const std::jthread feeder([&](const std::stop_token& stop) {
        while (!stop.stop_requested()) queue.Run([&] { batch.Run(); });
      });
      first_come = SlowestPercent(100, [&] { queue.Run([&] { urgent.Run(); }); });
    }
    const Client high(runtime, {.priority = Priority::kHigh});
    double ours = 0;
    double items = 0;
    const double seconds = bench::Seconds([&] {
      Background background{Client(runtime), batch};
      ours = SlowestPercent(300, [&] { urgent.Submit(high).Get(); });
      items = Sum(background.items());
    });
    fmt::print("urgent p99 {:.2f} ms, and {:.2f} ms first come, first served\n", 1e3 * ours,
               1e3 * first_come);
    fmt::print("batch {:.0f} items/s, and {:.0f} alone under ParallelFor\n\n", items / seconds,
               alone);
    return {first_come / ours, 1 - items / seconds / alone};
  }

  double RateError() const {
    const Load batch = Warm(workloads.at("batch"));
    Load frame = Warm(workloads.at("frames"));
    const double target = workloads.at("frames").at("rate");
    const Client paced(runtime, {.rate = target});
    std::deque<Background> others;
    double error = 0;
    for (const size_t count : {4U, 8U, 4U, 2U}) {
      while (others.size() < count) others.emplace_back(Client(runtime), batch);
      while (others.size() > count) others.pop_back();
      const int frames = static_cast<int>(2.5 * target);
      const double before = ProcessorSeconds();
      const double seconds = bench::Seconds([&] {
        for (int i = 0; i < frames; ++i) frame.Submit(paced).Get();
      });
      fmt::print(
          "beside {} batch clients {:.2f} frames/s of {}, on {:.2f} host cores with the emulator\n",
          count, frames / seconds, target, (ProcessorSeconds() - before) / seconds);
      error = std::max(error, std::abs(frames / seconds / target - 1));
    }
    return error;
  }

  using Stage = std::pair<std::string, size_t>;
  using Chain = std::vector<Stage>;

  size_t BestDevice(const Stage& stage) const {
    size_t best = 0;
    for (size_t device = 1; device < machine.devices.size(); ++device) {
      if (TimeOf(device, stage.first, 1) < TimeOf(best, stage.first, 1)) best = device;
    }
    return best;
  }

  using Prices = std::array<double, 3>;

  double Cheapest(const Stage& stage, const Prices& prices) const {
    double least = HUGE_VAL;
    for (size_t device = 0; device < prices.size(); ++device) {
      least = std::min(
          least, prices[device] * TimeOf(device, stage.first, static_cast<double>(stage.second)));
    }
    return least;
  }

  // Until some first stage has ended, only first stages can run. Returns what that time is worth
  // beyond the most that a device can make of them.
  double LostAtStart(const std::vector<Chain>& chains, const Prices& prices) const {
    double head = HUGE_VAL;
    Prices lost = prices;
    for (const Chain& chain : chains) {
      const auto& [kernel, items] = chain.front();
      head = std::min(head, Cheapest(chain.front(), {1, 1, 1}));
      for (size_t device = 0; device < prices.size(); ++device) {
        const double made =
            Cheapest(chain.front(), prices) / TimeOf(device, kernel, static_cast<double>(items));
        lost[device] = std::min(lost[device], prices[device] - made);
      }
    }
    return head * (lost[0] + lost[1] + lost[2]);
  }

  // No schedule beats its longest chain. Nor, under any prices for the three devices' time that add
  // up to 1, does it beat the cost of each stage where that is cheapest, and of the start.
  double LowerBound(const std::vector<Chain>& chains) const {
    constexpr int kSteps = 200;
    const auto cost = [&](const Chain& chain, const Prices& prices) {
      double sum = 0;
      for (const Stage& stage : chain) sum += Cheapest(stage, prices);
      return sum;
    };
    double bound = 0;
    for (const Chain& chain : chains) bound = std::max(bound, cost(chain, {1, 1, 1}));
    for (int a = 0; a <= kSteps; ++a) {
      for (int b = 0; a + b <= kSteps; ++b) {
        const Prices prices{1.0 * a / kSteps, 1.0 * b / kSteps, 1.0 * (kSteps - a - b) / kSteps};
        double sum = LostAtStart(chains, prices);
        for (const Chain& chain : chains) sum += cost(chain, prices);
        bound = std::max(bound, sum);
      }
    }
    return bound;
  }

  // Each stage queues for the device that is fastest at it.
  std::function<void()> FirstCome(const std::vector<Chain>& chains, std::vector<Ints>& data) const {
    std::vector<Program> programs;
    for (const Device& device : runtime.devices()) {
      programs.push_back(Runtime({.adopt = {device}, .cache_dir = ""}).Compile(kernels::kJobs));
    }
    return [&, this, programs] {
      std::vector<Queueing> queues(programs.size());
      std::vector<std::jthread> threads;
      threads.reserve(chains.size());
      for (size_t i = 0; i < chains.size(); ++i) {
        threads.emplace_back([&, i] {
          for (const Stage& stage : chains[i]) {
            const Kernel kernel = programs[BestDevice(stage)].GetKernel(stage.first);
            queues[BestDevice(stage)].Run(
                [&] { ParallelFor(stage.second, kernel, InOut(data[i])); });
          }
        });
      }
    };
  }

  double MakespanOverBound(const std::string& name, const Json& kinds) const {
    std::vector<Chain> chains;
    for (const Json& kind : kinds)
      chains.insert(chains.end(), kind.at("count").get<size_t>(), kind.at("stages").get<Chain>());
    std::vector<Ints> data(chains.size());
    Graph graph;
    for (size_t i = 0; i < chains.size(); ++i) {
      data[i].resize(std::ranges::max(chains[i], {}, &Stage::second).second);
      for (const auto& [kernel, items] : chains[i])
        graph.AddLaunch(items, program.GetKernel(kernel), InOut(data[i]));
    }
    const Client client(runtime);
    const auto ours = [&] { client.Submit(graph).Get(); };
    for (int run = 0; run < 2; ++run) ours();
    const std::vector<double> times = bench::Alternate(5, {ours, FirstCome(chains, data)});
    const double bound = LowerBound(chains);
    fmt::print("{:16} bound {:.3f} s, jobs {:.3f} times that, first come {:.3f}\n", name, bound,
               times[0] / bound, times[1] / bound);
    return times[0] / bound;
  }
};

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const Scenarios all{detail::ReadMachine(detail::ReadFile(argv[1], detail::kMostMachineBytes)),
                      Json::parse(detail::ReadFile(argv[2], detail::kMostMachineBytes))};
  const double share_error = all.ShareError();
  const auto [gain, loss] = all.Urgency();
  const double rate_error = all.RateError();
  fmt::print("\n");
  double makespan = 0;
  for (const auto& set : all.workloads.at("chains").items()) {
    makespan = std::max(makespan, all.MakespanOverBound(set.key(), set.value()));
  }
  fmt::print(
      "share_error={:.3f} p99_gain_over_fifo={:.3f} batch_loss={:.3f} rate_error={:.3f} "
      "makespan_over_bound={:.3f}\n",
      share_error, gain, loss, rate_error, makespan);
}
