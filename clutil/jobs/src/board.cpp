#include "clutil/jobs/src/board.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "clutil/jobs/src/estimates.hpp"
#include "clutil/src/process.hpp"

namespace clutil::detail {
namespace {

using Phase = TaskRun::Phase;

// Of a client's tasks for one place, one runs, one fills its gaps, and two are set up behind them.
constexpr size_t kMostRunning = 4;
// Host functions may block, so there are more of them than cores.
constexpr size_t kMostRunningOnHost = 64;
// Renewing a plan for better costs takes at most one part in so many of the time.
constexpr double kPlanningPause = 20;
// A program that invents a name for each host function must not grow without bound.
constexpr size_t kMostHostTimes = 4096;
// Longer than any program waits, and short enough to add to the clock.
constexpr Seconds kLongestWait{1e9};
// A running task is never planned to have less than this left.
constexpr Seconds kLeastLeft{1e-4};

// Adds to a task's costs what it waits for, and how far it has come.
void Situate(const TaskRun& run, const std::unordered_map<uint64_t, size_t>& positions,
             Seconds waited, PendingTask& task) {
  task.waited = waited;
  for (const Edge& edge : run.after) {
    const auto earlier = positions.find(edge.earlier);
    if (earlier == positions.end()) continue;
    task.after.push_back(earlier->second);
    if (edge.carries) task.source = earlier->second;
  }
  if (!run.pass) return;
  task.running = true;
  task.may_spread = run.place == kOnAllDevices;
  task.may_confine = !task.may_spread;
  const Seconds used = run.pass->used();
  for (size_t device = 0; device < task.costs.size(); ++device) {
    Seconds& time = task.costs[device].time;
    if (!task.may_spread && device != run.place) time = Seconds::max();
    if (time != Seconds::max()) time = std::max(time - used, kLeastLeft);
  }
}

}  // namespace

std::shared_ptr<Board> Board::Of(const std::shared_ptr<RuntimeState>& runtime) {
  const std::scoped_lock lock(runtime->board_mutex);
  std::shared_ptr<Board> board = runtime->board.lock();
  if (!board) runtime->board = board = {new Board(runtime), DeleteUnlessForked()};
  return board;
}

bool Board::Submit(JobState& job, bool wait) {
  ClientState& client = *job.client;
  std::unique_lock lock(mutex_);
  const auto room = [&] { return client.jobs.size() < client.options.max_jobs; };
  if (!wait && !room()) return false;
  changed_.wait(lock, room);
  if (client.pacer) client.pacing.Post([this, &client] { Pace(client); });
  client.jobs.push_back(&job);
  Link(job);
  if (!client.pacer) Release(job);
  Advance();
  return true;
}

void Board::Link(JobState& job) {
  const std::vector<TaskSpec>& specs = job.graph->tasks;
  const uint64_t first = std::exchange(next_id_, next_id_ + specs.size());
  hazards_.Prune([&](uint64_t id) { return tasks_.contains(id); });
  job.tasks.resize(job.unended = specs.size());
  for (size_t i = 0; i < specs.size(); ++i) {
    TaskRun& task = job.tasks[i] = {&job, &specs[i], first + i};
    task.place = specs[i].function ? kOnHost : specs[i].device.value_or(kOnAllDevices);
    if (runtime_->tracer)
      task.lineage = {runtime_->tracer->file().NewLoopId(), job.client->options.name};
    tasks_[task.id] = &task;
  }
  for (TaskRun& task : job.tasks) {
    task.after = hazards_.Add(task.id, task.spec->touches);
    for (const Edge& edge : task.spec->after)
      task.after.push_back({first + edge.earlier, edge.needs});
    MergeEdges(task.after);
    for (const Edge& edge : task.after) {
      const auto found = tasks_.find(edge.earlier);
      if (found == tasks_.end()) continue;
      TaskRun& earlier = *found->second;
      if (earlier.phase != Phase::kEnded) {
        earlier.followers.push_back(&task);
        ++task.waits;
        if (runtime_->tracer) task.lineage.after.push_back(earlier.lineage.id);
      } else if (edge.needs && !task.outcome) {
        task.outcome = Forgone(*task.spec, earlier);
      }
    }
  }
}

// Called once for each job, on the client's own thread. A job that is cancelled needs no slot.
void Board::Pace(ClientState& client) {
  std::unique_lock lock(mutex_);
  const auto held = [&] { return std::ranges::find(client.jobs, false, &JobState::released); };
  if (held() == client.jobs.end()) return;
  const Seconds slot = client.pacer->NextSlot(traffic_.Now());
  if (changed_.wait_until(lock, traffic_.Moment(slot), [&] { return held() == client.jobs.end(); }))
    return client.pacer->ReturnSlot();
  Release(**held());
  Advance();
}

void Board::Release(JobState& job) {
  job.released = true;
  job.started = traffic_.Now();
  for (TaskRun& task : job.tasks) {
    task.order = job.started;
    if (task.waits == 0) MakeReady(task);
    // Loops that have nothing to do with each other are spread, and served in order.
    job.client->outdated |= job.tasks.size() > 1 || task.waits > 0 || task.spec->one_device;
  }
  if (job.tasks.empty()) End(job);
}

void Board::MakeReady(TaskRun& task) {
  if (!task.outcome && task.job->cancel.stop_requested()) task.outcome = Unstarted(*task.spec);
  if (task.outcome) return ending_.push_back(&task);
  task.job->client->ready[task.place].emplace(task.order, &task);
  stirred_.insert(task.job->client);
}

void Board::Replan(ClientState& client) {
  const Seconds now = traffic_.Now();
  Estimator estimator(*runtime_, host_times_);
  std::vector<TaskRun*> runs;
  std::vector<PendingTask> tasks;
  std::vector<std::vector<bool>> guessed;
  std::unordered_map<uint64_t, size_t> positions;
  for (JobState* job : client.jobs) {
    for (const size_t index : job->graph->order) {
      TaskRun& run = job->tasks[index];
      if (!job->released || run.outcome) continue;
      Estimate estimate = estimator.Of(*run.spec);
      Situate(run, positions, now - job->started, estimate.task);
      positions[run.id] = runs.size();
      runs.push_back(&run);
      tasks.push_back(std::move(estimate.task));
      guessed.push_back(std::move(estimate.guessed));
    }
  }
  const std::vector<Booking> bookings = PlanTasks(tasks, runtime_->pools.size());
  client.ready.clear();
  for (size_t i = 0; i < runs.size(); ++i) {
    TaskRun& run = *runs[i];
    run.order = now + bookings[i].start;
    if (run.pass) run.pass->Reorder(run.order);
    if (run.phase != Phase::kWaiting) continue;
    run.place = bookings[i].place;
    run.guessed = std::ranges::count(guessed[i], true) > 0;
    if (run.waits == 0) client.ready[run.place].emplace(run.order, &run);
  }
  client.outdated = false;
  client.next_plan = now + kPlanningPause * (traffic_.Now() - now);
}

// Does all that follows from the latest change.
void Board::Advance() {
  while (!ending_.empty() || !stirred_.empty()) {
    if (ending_.empty()) {
      StartWhatFits(*stirred_.extract(stirred_.begin()).value());
      continue;
    }
    TaskRun& task = *ending_.back();
    ending_.pop_back();
    End(task);
  }
}

void Board::StartWhatFits(ClientState& client) {
  if (client.outdated) Replan(client);
  for (auto& [place, tasks] : client.ready) {
    while (!tasks.empty() &&
           client.running[place] < (place == kOnHost ? kMostRunningOnHost : kMostRunning)) {
      Start(*tasks.extract(tasks.begin()).value().second);
    }
  }
}

void Board::Start(TaskRun& task) {
  ClientState& client = *task.job->client;
  task.phase = Phase::kRunning;
  ++client.running[task.place];
  if (!task.spec->function)
    task.pass = std::make_unique<Traffic::Pass>(traffic_, client.account, task.order);
  Errand errand{
      .gate = task.pass.get(), .cancel = task.job->cancel.get_token(), .lineage = task.lineage};
  if (task.place < runtime_->pools.size()) errand.planned_device = task.place;

  if (idle_.empty()) idle_.push_back(&threads_.emplace_back());
  TaskThread* const thread = idle_.back();
  try {
    thread->Post([this, &task, thread, errand] {
      TaskOutcome outcome = Perform(*task.spec, *runtime_, errand);
      const std::scoped_lock lock(mutex_);
      task.outcome = std::exchange(outcome, {});
      idle_.push_back(thread);
      ending_.push_back(&task);
      Advance();
    });
    idle_.pop_back();
  } catch (const std::system_error&) {
    task.outcome = {{task.spec->name}, std::current_exception()};
    ending_.push_back(&task);
  }
}

void Board::End(TaskRun& task) {
  JobState& job = *task.job;
  ClientState& client = *job.client;
  if (std::exchange(task.phase, Phase::kEnded) == Phase::kRunning) --client.running[task.place];
  task.pass.reset();
  stirred_.insert(&client);
  client.outdated |= task.guessed && traffic_.Now() >= client.next_plan;
  if (task.spec->function && task.outcome->sound()) {
    if (host_times_.size() == kMostHostTimes) host_times_.clear();
    host_times_[task.spec->name] = task.outcome->report.seconds;
  }
  if (task.outcome->sound()) tasks_.erase(task.id);
  if (!job.first_error) job.first_error = task.outcome->error;

  for (TaskRun* follower : task.followers) {
    const bool needs =
        std::ranges::lower_bound(follower->after, task.id, {}, &Edge::earlier)->needs;
    if (needs && !task.outcome->sound() && !follower->outcome)
      follower->outcome = Forgone(*follower->spec, task);
    if (--follower->waits == 0 && follower->job->released) MakeReady(*follower);
  }
  if (--job.unended == 0) End(job);
}

void Board::End(JobState& job) {
  ClientState& client = *job.client;
  job.ended = true;
  client.jobs.remove(&job);
  changed_.notify_all();
  const auto sound = [](const TaskRun& task) { return task.outcome->sound(); };
  if (job.cancel.stop_requested() || !std::ranges::all_of(job.tasks, sound)) return;
  ++client.completed;
  if (!client.pacer) return;
  client.pacer->Finished(job.started, traffic_.Now());
  traffic_.SetWeight(client.account, client.pacer->weight());
  if (!client.pacer->unreachable() || job.tasks.empty()) return;
  job.tasks.back().outcome->report.notes.push_back(
      fmt::format("{} cannot reach {} jobs a second: it completes {:.3g}", client.options.name,
                  client.options.rate, client.pacer->rate()));
}

bool Board::Await(const JobState& job, Seconds limit) {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock,
                           limit > Seconds::zero() ? std::min(limit, kLongestWait) : Seconds{},
                           [&] { return job.ended; });
}

// A task that waits for another job still ends only after that, so that later ones stay in order.
void Board::Cancel(JobState& job) {
  const std::scoped_lock lock(mutex_);
  if (job.ended || !job.cancel.request_stop()) return;
  for (TaskRun& task : job.tasks) {
    if (job.client->ready[task.place].erase({task.order, &task}) > 0) MakeReady(task);
  }
  if (!job.released) Release(job);
  changed_.notify_all();
  Advance();
}

void Board::Forget(const JobState& job) {
  const std::scoped_lock lock(mutex_);
  for (const TaskRun& task : job.tasks) tasks_.erase(task.id);
}

ClientStatus Board::StatusOf(const ClientState& client) {
  const std::scoped_lock lock(mutex_);
  return {client.jobs.size(), client.completed, traffic_.UsedBy(client.account),
          client.pacer ? client.pacer->rate() : 0, client.pacer && client.pacer->unreachable()};
}

}  // namespace clutil::detail
