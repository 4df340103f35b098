#include "jobs/job_queue.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "jobs/estimates.hpp"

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
  if (!run.member) return;
  task.running = true;
  task.may_spread = run.place == kOnAllDevices;
  task.may_confine = !task.may_spread;
  const Seconds used = run.member->used();
  for (size_t device = 0; device < task.costs.size(); ++device) {
    Seconds& time = task.costs[device].time;
    if (!task.may_spread && device != run.place) time = Seconds::max();
    if (time != Seconds::max()) time = std::max(time - used, kLeastLeft);
  }
}

}  // namespace

std::shared_ptr<JobQueue> JobQueue::Of(const std::shared_ptr<RuntimeState>& runtime) {
  const std::scoped_lock lock(runtime->job_queue_mutex);
  auto job_queue = std::static_pointer_cast<JobQueue>(runtime->job_queue.lock());
  if (!job_queue) runtime->job_queue = job_queue = {new JobQueue(runtime), DeleteUnlessForked()};
  return job_queue;
}

bool JobQueue::Submit(JobState& job, bool wait) {
  ClientState& client = *job.client;
  std::unique_lock lock(mutex_);
  const auto room = [&] { return client.jobs.size() < client.options.max_jobs; };
  if (!wait && !room()) return false;
  changed_.wait(lock, room);
  if (client.pacer) client.pacing.Post([this, &client] { Pace(client); });
  job.under_way = std::make_unique<UnderWay>();
  client.jobs.push_back(&job);
  Link(job);
  if (!client.pacer) Release(job);
  Advance();
  return true;
}

void JobQueue::Link(JobState& job) {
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
        task.outcome = Skipped(*task.spec, earlier);
      }
    }
  }
}

// Called once for each job, on the client's own thread. A job that is cancelled needs no slot.
void JobQueue::Pace(ClientState& client) {
  std::unique_lock lock(mutex_);
  const auto held = [&] { return std::ranges::find(client.jobs, false, &JobState::released); };
  if (held() == client.jobs.end()) return;
  const Seconds slot = client.pacer->NextSlot(sharing_.Now());
  if (changed_.wait_until(lock, sharing_.Moment(slot), [&] { return held() == client.jobs.end(); }))
    return client.pacer->ReturnSlot();
  Release(**held());
  Advance();
}

void JobQueue::Release(JobState& job) {
  job.released = true;
  job.started = sharing_.Now();
  for (TaskRun& task : job.tasks) {
    task.order = job.started;
    if (task.waits == 0) MakeReady(task);
    // Loops that have nothing to do with each other are spread, and served in order.
    job.client->outdated |= job.tasks.size() > 1 || task.waits > 0 || task.spec->one_device;
  }
  if (job.tasks.empty()) End(job);
}

void JobQueue::MakeReady(TaskRun& task) {
  if (!task.outcome && task.job->cancel.stop_requested()) task.outcome = Unstarted(*task.spec);
  if (task.outcome) return ending_.push_back(&task);
  task.job->client->ready[task.place].emplace(task.order, &task);
  changed_clients_.insert(task.job->client);
}

void JobQueue::Replan(ClientState& client) {
  const Seconds now = sharing_.Now();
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
  const std::vector<Booking> bookings = PlanTasks(tasks, runtime_->resources.size());
  client.ready.clear();
  for (size_t i = 0; i < runs.size(); ++i) {
    TaskRun& run = *runs[i];
    run.order = now + bookings[i].start;
    if (run.member) run.member->Reorder(run.order);
    if (run.phase != Phase::kWaiting) continue;
    run.place = bookings[i].place;
    run.guessed = std::ranges::count(guessed[i], true) > 0;
    if (run.waits == 0) client.ready[run.place].emplace(run.order, &run);
  }
  client.outdated = false;
  client.next_plan = now + kPlanningPause * (sharing_.Now() - now);
}

// Does all that follows from the latest change.
void JobQueue::Advance() {
  while (!ending_.empty() || !changed_clients_.empty()) {
    if (ending_.empty()) {
      StartWhatFits(*changed_clients_.extract(changed_clients_.begin()).value());
      continue;
    }
    TaskRun& task = *ending_.back();
    ending_.pop_back();
    End(task);
  }
}

void JobQueue::StartWhatFits(ClientState& client) {
  if (client.outdated) Replan(client);
  for (auto& [place, tasks] : client.ready) {
    while (!tasks.empty() &&
           client.running[place] < (place == kOnHost ? kMostRunningOnHost : kMostRunning)) {
      Start(*tasks.extract(tasks.begin()).value().second);
    }
  }
}

void JobQueue::Start(TaskRun& task) {
  ClientState& client = *task.job->client;
  task.phase = Phase::kRunning;
  ++client.running[task.place];
  LoopContext context{.cancel = task.job->cancel.get_token(), .lineage = task.lineage};
  if (!task.spec->function) {
    task.member = std::make_unique<DeviceSharing::Member>(sharing_, client.account, task.order);
    context.admission = task.member.get();
    context.wake_event = &task.member->wake_event();
  }
  if (task.place < runtime_->resources.size()) context.planned_device = task.place;

  try {
    pool_->Post([this, &task, context] {
      TaskOutcome outcome = Perform(*task.spec, *runtime_, context);
      const std::scoped_lock lock(mutex_);
      task.outcome = std::exchange(outcome, {});
      ending_.push_back(&task);
      Advance();
    });
  } catch (const std::system_error&) {
    task.outcome = {{task.spec->name}, std::current_exception()};
    ending_.push_back(&task);
  }
}

void JobQueue::End(TaskRun& task) {
  JobState& job = *task.job;
  ClientState& client = *job.client;
  if (std::exchange(task.phase, Phase::kEnded) == Phase::kRunning) --client.running[task.place];
  task.member.reset();
  changed_clients_.insert(&client);
  client.outdated |= task.guessed && sharing_.Now() >= client.next_plan;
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
      follower->outcome = Skipped(*follower->spec, task);
    if (--follower->waits == 0 && follower->job->released) MakeReady(*follower);
  }
  if (--job.unended == 0) End(job);
}

void JobQueue::End(JobState& job) {
  ClientState& client = *job.client;
  job.ended = true;
  job.under_way.reset();
  client.jobs.remove(&job);
  changed_.notify_all();
  const auto sound = [](const TaskRun& task) { return task.outcome->sound(); };
  if (job.cancel.stop_requested() || !std::ranges::all_of(job.tasks, sound)) return;
  ++client.completed;
  if (!client.pacer) return;
  client.pacer->Finished(job.started, sharing_.Now());
  sharing_.SetWeight(client.account, client.pacer->weight());
  if (!client.pacer->unreachable() || job.tasks.empty()) return;
  job.tasks.back().outcome->report.notes.push_back(
      fmt::format("{} cannot reach {} jobs a second: it completes {:.3g}", client.options.name,
                  client.options.rate, client.pacer->rate()));
}

bool JobQueue::Await(const JobState& job, Seconds limit) {
  std::unique_lock lock(mutex_);
  return changed_.wait_for(lock,
                           limit > Seconds::zero() ? std::min(limit, kLongestWait) : Seconds{},
                           [&] { return job.ended; });
}

// A task that waits for another job still ends only after that, so that later ones stay in order.
void JobQueue::Cancel(JobState& job) {
  const LibraryCode code;
  const std::scoped_lock lock(mutex_);
  if (job.ended || !job.cancel.request_stop()) return;
  for (TaskRun& task : job.tasks) {
    if (job.client->ready[task.place].erase({task.order, &task}) > 0) MakeReady(task);
  }
  if (!job.released) Release(job);
  changed_.notify_all();
  Advance();
}

void JobQueue::Forget(const JobState& job) {
  const std::scoped_lock lock(mutex_);
  for (const TaskRun& task : job.tasks) tasks_.erase(task.id);
}

ClientStatus JobQueue::StatusOf(const ClientState& client) {
  const std::scoped_lock lock(mutex_);
  return {client.jobs.size(), client.completed, sharing_.UsedBy(client.account),
          client.pacer ? client.pacer->rate() : 0, client.pacer && client.pacer->unreachable()};
}

}  // namespace clutil::detail
