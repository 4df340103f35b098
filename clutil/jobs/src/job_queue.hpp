#pragma once

#include <condition_variable>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <unordered_map>
#include <vector>

#include "clutil/jobs/client.hpp"
#include "devices/process.hpp"
#include "jobs/task_run.hpp"
#include "scheduler/jobs/pacer.hpp"
#include "threads/task_queue.hpp"

namespace clutil::detail {

class JobQueue;

/// A submitted graph. The `JobQueue`'s lock guards it.
struct JobState {
  ClientState* client = nullptr;
  std::shared_ptr<const FrozenGraph> graph{};
  std::vector<TaskRun> tasks{};
  std::stop_source cancel{};
  size_t unended = 0;
  bool released = false;  ///< Its tasks may start.
  bool ended = false;
  Seconds started{};
  std::exception_ptr first_error{};
  std::unique_ptr<UnderWay> under_way{};
};

/// The `JobQueue`'s lock guards it.
struct ClientState {
  ClientState(std::shared_ptr<JobQueue> shared, ClientOptions given);
  ~ClientState();

  const std::shared_ptr<JobQueue> job_queue;
  const ClientOptions options;
  Account account;
  std::optional<Pacer> pacer;
  std::list<JobState*> jobs;  ///< That have not ended, oldest first.
  uint64_t completed = 0;
  /// By place, the tasks that could start, in their order; and how many are running.
  std::map<size_t, std::set<std::pair<Seconds, TaskRun*>>> ready;
  std::map<size_t, size_t> running;
  bool outdated = false;  ///< Its plan is.
  Seconds next_plan{};    ///< It is not renewed before, merely because a cost has become known.
  TaskQueue pacing;
};

/// All jobs of a runtime. It starts each task when those before it have ended. Thread-safe.
class JobQueue {
 public:
  static std::shared_ptr<JobQueue> Of(const std::shared_ptr<RuntimeState>& runtime);
  explicit JobQueue(std::shared_ptr<RuntimeState> runtime)
      : runtime_(std::move(runtime)), sharing_(*runtime_) {}

  const RuntimeState& runtime() const { return *runtime_; }
  DeviceSharing& sharing() { return sharing_; }

  /// Returns false if the client has no room and is not to `wait` for it. Otherwise the job stays
  /// where it is until it has ended and `Forget` is called.
  bool Submit(JobState& job, bool wait);
  bool Await(const JobState& job, Seconds limit);
  void Cancel(JobState& job);
  /// The user knows how the job has ended, so its failures hold up no later job.
  void Forget(const JobState& job);
  ClientStatus StatusOf(const ClientState& client);

 private:
  void Link(JobState& job);
  void Pace(ClientState& client);
  void Release(JobState& job);
  void Replan(ClientState& client);
  void MakeReady(TaskRun& task);
  void Advance();
  void StartWhatFits(ClientState& client);
  void Start(TaskRun& task);
  void End(TaskRun& task);
  void End(JobState& job);

  const std::shared_ptr<RuntimeState> runtime_;
  DeviceSharing sharing_;
  std::mutex mutex_;  // guards all below, and is taken before any other
  std::condition_variable changed_;
  Hazards hazards_;
  uint64_t next_id_ = 0;
  std::unordered_map<uint64_t, TaskRun*> tasks_;  // that have not ended, or have and are not sound
  std::map<std::string, Seconds> host_times_;
  std::vector<TaskRun*> ending_;  // with their outcomes
  std::set<ClientState*> changed_clients_;
  const std::shared_ptr<ThreadPool> pool_ = ThreadPool::Shared();
};

}  // namespace clutil::detail
