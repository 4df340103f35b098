#include "clutil/jobs/client.hpp"

#include <fmt/core.h>

#include <exception>

#include "api/internals.hpp"
#include "devices/process.hpp"
#include "jobs/job_queue.hpp"

namespace clutil {
namespace detail {

/// Owns all that a job needs, so that none of the user's objects ends on a thread of the library.
struct JobHandle {
  JobQueue& job_queue() const { return *client->job_queue; }

  std::shared_ptr<ClientState> client;
  std::shared_ptr<GraphState> graph;
  JobState job;
  int exceptions = std::uncaught_exceptions();
};

namespace {

constexpr double kLeastWeight = 1e-3;
constexpr double kMostWeight = 1e3;
constexpr double kLeastRate = 1e-6;
constexpr double kMostRate = 1e6;
constexpr size_t kMostJobs = 1024;

ClientOptions Checked(const ClientOptions& options) {
  const auto require = [](std::string_view name, auto value, auto least, auto most) {
    if (value >= least && value <= most) return;
    throw Error(
        fmt::format("a Client's `{}` is {}; it must be from {} to {}", name, value, least, most));
  };
  if (options.name.empty()) throw Error("a Client needs a name");
  require("weight", options.weight, kLeastWeight, kMostWeight);
  require("priority", static_cast<size_t>(options.priority), size_t{0}, kPriorities - 1);
  if (options.rate != 0) require("rate", options.rate, kLeastRate, kMostRate);
  require("max_jobs", options.max_jobs, size_t{1}, kMostJobs);
  return options;
}

void CheckTask(const TaskSpec& task, const RuntimeState& runtime) {
  if (task.runtime && task.runtime.get() != &runtime) {
    throw Error(
        fmt::format("task {} has a kernel of another Runtime than the Client's", task.name));
  }
  if (task.body && runtime.devices.empty()) {
    throw Error(fmt::format("task {} is a body, and this Runtime has no OpenCL device", task.name));
  }
  if (!task.device) return;
  if (*task.device >= runtime.devices.size()) {
    throw Error(fmt::format("task {} is for device {}, but the Runtime has {}", task.name,
                            *task.device, runtime.devices.size()));
  }
  if (const std::string why = task.launch ? task.launch->WhyLeftOut(*task.device) : "";
      !why.empty()) {
    throw Error(fmt::format("task {} is for device {}, which cannot run it: {}", task.name,
                            *task.device, why));
  }
}

std::unique_ptr<JobHandle> Submit(const std::shared_ptr<ClientState>& client, const Graph& graph,
                                  bool wait) {
  const LibraryCall call;
  RefuseInBody(client->job_queue->runtime());
  auto handle = std::make_unique<JobHandle>();
  handle->client = client;
  handle->graph = JobInternals::Of(graph);
  handle->job = {client.get(), handle->graph->Freeze()};
  for (const TaskSpec& task : handle->job.graph->tasks)
    CheckTask(task, client->job_queue->runtime());
  return client->job_queue->Submit(handle->job, wait) ? std::move(handle) : nullptr;
}

JobHandle& Held(const std::unique_ptr<JobHandle>& handle) {
  RefuseAfterFork();
  if (!handle) throw Error("this Job has been moved from");
  return *handle;
}

bool Await(const JobHandle& handle, Seconds limit) {
  if (handle.job_queue().Await(handle.job, {})) return true;
  if (limit > Seconds::zero()) RefuseInBody(handle.job_queue().runtime());
  return handle.job_queue().Await(handle.job, limit);
}

const JobState& Ended(const JobHandle& handle) {
  while (!Await(handle, Seconds::max())) continue;
  handle.job_queue().Forget(handle.job);
  return handle.job;
}

}  // namespace

ClientState::ClientState(std::shared_ptr<JobQueue> shared, ClientOptions given)
    : job_queue(std::move(shared)),
      options(std::move(given)),
      account{options.weight, static_cast<size_t>(options.priority),
              Seconds(options.rate > 0 ? 1 / options.rate : 0)} {
  if (options.rate > 0) pacer.emplace(account.period, options.weight);
  job_queue->sharing().Open(account);
}

ClientState::~ClientState() { job_queue->sharing().Close(account); }

}  // namespace detail

using detail::Ended, detail::Held;

Job::Job(std::unique_ptr<detail::JobHandle> handle) : handle_(std::move(handle)) {}

Job::Job(Job&& other) noexcept = default;

Job& Job::operator=(Job&& other) noexcept {
  const Job replaced(std::exchange(handle_, std::move(other.handle_)));
  return *this;
}

Job::~Job() {
  if (!handle_ || detail::Forked()) return;
  if (std::uncaught_exceptions() > handle_->exceptions) handle_->job_queue().Cancel(handle_->job);
  while (!handle_->job_queue().Await(handle_->job, Seconds::max())) continue;
  handle_->job_queue().Forget(handle_->job);
}

bool Job::WaitFor(Seconds limit) const { return detail::Await(Held(handle_), limit); }

void Job::Cancel() const { Held(handle_).job_queue().Cancel(handle_->job); }

Report Job::Get() const {
  const detail::JobState& job = Ended(Held(handle_));
  if (job.first_error) std::rethrow_exception(job.first_error);
  for (const detail::TaskRun& task : job.tasks) {
    if (task.outcome->report.cancelled()) return task.outcome->report;
  }
  return job.tasks.empty() ? Report{} : job.tasks.back().outcome->report;
}

Report Job::Get(const Task& task) const {
  const size_t index = detail::JobInternals::IndexOf(task, *Held(handle_).graph);
  const detail::JobState& job = Ended(*handle_);
  if (index >= job.tasks.size()) throw Error("the Task was added after this Job was submitted");
  const detail::TaskOutcome& outcome = *job.tasks[index].outcome;
  if (outcome.error) std::rethrow_exception(outcome.error);
  return outcome.report;
}

Client::Client(const Runtime& runtime, const ClientOptions& options) {
  detail::RefuseAfterFork();
  state_ = {new detail::ClientState(detail::JobQueue::Of(detail::Internals::Of(runtime)),
                                    detail::Checked(options)),
            detail::DeleteUnlessForked()};
}

Job Client::Submit(const Graph& graph) const {
  return Job(detail::Submit(state_, graph, /*wait=*/true));
}

std::optional<Job> Client::TrySubmit(const Graph& graph) const {
  std::unique_ptr<detail::JobHandle> handle = detail::Submit(state_, graph, /*wait=*/false);
  return handle ? std::optional(Job(std::move(handle))) : std::nullopt;
}

ClientStatus Client::status() const {
  const detail::LibraryCall call;
  return state_->job_queue->StatusOf(*state_);
}

}  // namespace clutil
