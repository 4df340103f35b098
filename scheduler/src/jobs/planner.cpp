#include "scheduler/jobs/planner.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "scheduler/rng.hpp"
#include "scheduler/rounding.hpp"

namespace clutil::detail {
namespace {

/// What a second of device time counts for, beside a second of delay. With few tasks it is worth
/// nothing, and with many, much; so a plan is made with each, and the shortest is kept.
constexpr std::array kTimePrices{0.0, 0.25, 1.0, 4.0, 64.0};
/// The devices' worths are found in so many steps, of which the first changes one by up to this.
constexpr int kWorthSteps = 40;
constexpr double kFirstWorthStep = 0.5;
/// A further plan gives this share of the tasks other prices, and raises their ranks by up to so
/// many times their time.
constexpr double kShaken = 0.2;
constexpr double kShake = 1.5;
/// Booking one task takes about this long, and further plans may take this share of the makespan.
constexpr Seconds kBookingTime{0.3e-6};
constexpr double kSearchShare = 0.005;
/// More plans than this find little, and keep new jobs waiting.
constexpr uint64_t kMostBookings = 20000;
/// From the end of a task to the start of one that waits for it.
constexpr Seconds kHandOver{0.2e-3};
/// Spreading a loop costs this, for waking threads and for an uneven finish.
constexpr Seconds kSpreading{0.5e-3};
/// Only so many of a device's latest bookings are searched for a gap, which bounds the planning.
constexpr ptrdiff_t kSearchedGaps = 64;

bool Able(const TaskCost& cost) { return cost.time != Seconds::max(); }

Seconds LeastTime(const PendingTask& task) {
  return task.costs.empty() ? task.host_time
                            : std::ranges::min(task.costs, {}, &TaskCost::time).time;
}

// The prices, with a mean of 1, at which the devices are evenly loaded if each task goes where it
// is cheapest. A slow device's time is worth little, and so is that of one which few tasks suit.
std::vector<double> Worths(std::span<const PendingTask> tasks, size_t devices) {
  std::vector<double> worths(devices, 1);
  for (int step = 0; step < kWorthSteps; ++step) {
    std::vector<Seconds> loads(devices);
    for (const PendingTask& task : tasks) {
      if (task.costs.empty()) continue;
      size_t cheapest = 0;
      const auto price = [&](size_t device) {
        return Able(task.costs[device]) ? worths[device] * task.costs[device].time : Seconds::max();
      };
      for (size_t device = 1; device < devices; ++device) {
        if (price(device) < price(cheapest)) cheapest = device;
      }
      loads[cheapest] += task.costs[cheapest].time;
    }
    const Seconds most = std::ranges::max(loads);
    if (most == Seconds::zero()) break;
    const double rate = kFirstWorthStep * (kWorthSteps - step) / kWorthSteps;
    for (size_t device = 0; device < devices; ++device)
      worths[device] *= 1 + rate * (loads[device] / most);
    const double mean =
        std::accumulate(worths.begin(), worths.end(), 0.0) / static_cast<double>(devices);
    for (double& worth : worths) worth /= mean;
  }
  return worths;
}

/// When one device is busy.
class Timeline {
 public:
  Seconds end() const { return busy_.empty() ? Seconds{} : busy_.back().finish; }

  Seconds FirstGap(Seconds from, Seconds length) const {
    const ptrdiff_t skipped = std::max<ptrdiff_t>(std::ssize(busy_) - kSearchedGaps, 0);
    auto next = busy_.begin() + skipped;
    if (skipped > 0) from = std::max(from, std::prev(next)->finish);
    for (; next != busy_.end() && from + length > next->start; ++next)
      from = std::max(from, next->finish);
    return from;
  }

  void Book(const Booking& booking) {
    busy_.insert(std::ranges::upper_bound(busy_, booking.start, {}, &Booking::start), booking);
  }

 private:
  std::vector<Booking> busy_;
};

/// What a plan is made with, for one task.
struct Preference {
  double price = 0;
  double shake = 0;  ///< Adds this many times its time to its rank.
};

/// One plan.
class Schedule {
 public:
  Schedule(std::span<const PendingTask> tasks, std::span<const double> worths)
      : tasks_(tasks), worths_(worths), timelines_(worths.size()), bookings_(tasks.size()) {}

  void Place(size_t index, double price);
  Seconds makespan() const { return makespan_; }
  const std::vector<Booking>& bookings() const { return bookings_; }

 private:
  struct Option {
    Booking booking;
    Seconds device_time{};  // by worth
  };

  Seconds Moving(const PendingTask& task, size_t to) const;
  Option Confined(const PendingTask& task, size_t device, Seconds ready) const;
  Option Spread(const PendingTask& task, Seconds ready) const;

  std::span<const PendingTask> tasks_;
  std::span<const double> worths_;
  std::vector<Timeline> timelines_;
  std::vector<Booking> bookings_;
  Seconds makespan_{};
};

// Data goes by way of the host. A task on all devices has an even part on each.
Seconds Schedule::Moving(const PendingTask& task, size_t to) const {
  const size_t from = task.source ? bookings_[*task.source].place : task.home;
  if (from == to || task.running) return {};
  const auto link = [&](size_t place) {
    if (place != kOnAllDevices)
      return place < task.costs.size() ? task.costs[place].moving : Seconds{};
    return std::ranges::max(task.costs, {}, &TaskCost::moving).moving /
           static_cast<double>(task.costs.size());
  };
  return link(from) + link(to);
}

Schedule::Option Schedule::Confined(const PendingTask& task, size_t device, Seconds ready) const {
  const Seconds length = task.costs[device].time + Moving(task, device);
  const Seconds start = timelines_[device].FirstGap(ready, length);
  return {{device, start, start + length}, worths_[device] * length};
}

// Each device joins in when it is free, and all finish together.
Schedule::Option Schedule::Spread(const PendingTask& task, Seconds ready) const {
  std::vector<std::pair<Seconds, double>> joiners;  // when, and the share that it does in a second
  for (size_t device = 0; device < timelines_.size(); ++device) {
    if (!Able(task.costs[device])) continue;
    joiners.emplace_back(std::max(ready, timelines_[device].end()),
                         1 / task.costs[device].time.count());
  }
  std::ranges::sort(joiners);
  Option option{{kOnAllDevices, joiners.front().first, Seconds::max()}};
  double rate = 0;
  Seconds work(1);
  for (const auto& [start, speed] : joiners) {
    if (start >= option.booking.finish) break;
    rate += speed;
    work += start * speed;
    option.booking.finish = work / rate;
  }
  option.booking.finish += kSpreading + Moving(task, kOnAllDevices);
  for (size_t device = 0; device < timelines_.size(); ++device) {
    const Seconds length = option.booking.finish - std::max(ready, timelines_[device].end());
    if (Able(task.costs[device]))
      option.device_time += worths_[device] * std::max(length, Seconds{});
  }
  return option;
}

void Schedule::Place(size_t index, double price) {
  const PendingTask& task = tasks_[index];
  Seconds ready{};
  for (const size_t earlier : task.after)
    ready = std::max(ready, bookings_[earlier].finish + kHandOver);

  std::optional<Option> best;
  const auto consider = [&](const Option& option) {
    const auto score = [&](const Option& one) {
      return one.booking.finish + price * one.device_time;
    };
    if (!best || score(option) < score(*best)) best = option;
  };
  for (size_t device = 0; task.may_confine && device < task.costs.size(); ++device) {
    if (Able(task.costs[device])) consider(Confined(task, device, ready));
  }
  if (task.may_spread && !task.costs.empty()) consider(Spread(task, ready));

  const Booking& booking = bookings_[index] =
      best ? best->booking : Booking{kOnHost, ready, ready + task.host_time};
  makespan_ = std::max(makespan_, booking.finish);
  for (size_t device = 0; device < task.costs.size(); ++device) {
    const Seconds joins = std::max(ready, timelines_[device].end());
    if (booking.place == device) timelines_[device].Book(booking);
    if (booking.place == kOnAllDevices && Able(task.costs[device]) && joins < booking.finish) {
      timelines_[device].Book({device, joins, booking.finish});
    }
  }
}

// A task's rank is above those of all that wait for it, so this order keeps every edge.
std::vector<size_t> ByRank(std::span<const PendingTask> tasks,
                           std::span<const Preference> preferences) {
  std::vector<Seconds> ranks(tasks.size());
  for (size_t i = tasks.size(); i-- > 0;) {
    ranks[i] =
        std::max(ranks[i], tasks[i].waited) + (1 + preferences[i].shake) * LeastTime(tasks[i]);
    for (const size_t earlier : tasks[i].after) ranks[earlier] = std::max(ranks[earlier], ranks[i]);
  }
  std::vector<size_t> order(tasks.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater{}, [&](size_t i) { return ranks[i]; });
  return order;
}

}  // namespace

std::vector<Booking> PlanTasks(std::span<const PendingTask> tasks, size_t devices) {
  if (tasks.empty()) return {};
  const std::vector<double> worths = Worths(tasks, devices);
  std::optional<Schedule> best;
  std::vector<Preference> preferences;
  // An equal plan is taken too, so that the search can cross a plateau.
  const auto attempt = [&](std::vector<Preference> tried) {
    Schedule schedule(tasks, worths);
    for (const size_t task : ByRank(tasks, tried)) schedule.Place(task, tried[task].price);
    if (best && schedule.makespan() > best->makespan()) return;
    best = std::move(schedule);
    preferences = std::move(tried);
  };
  for (const double price : kTimePrices) attempt(std::vector(tasks.size(), Preference{price}));

  Rng rng(0);
  const uint64_t bookings = Truncate(kSearchShare * best->makespan() / kBookingTime, kMostBookings);
  const uint64_t plans = std::min(bookings / tasks.size(), tasks.size() * (tasks.size() - 1));
  for (uint64_t plan = 0; plan < plans; ++plan) {
    std::vector<Preference> tried = preferences;
    for (Preference& preference : tried) {
      if (!rng.Chance(kShaken)) continue;
      preference = {kTimePrices.at(rng.Below(kTimePrices.size())), rng.Between(0, kShake)};
    }
    attempt(std::move(tried));
  }
  return best->bookings();
}

}  // namespace clutil::detail
