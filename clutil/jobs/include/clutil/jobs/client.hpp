#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "clutil/jobs/graph.hpp"
#include "clutil/report.hpp"
#include "clutil/runtime.hpp"

namespace clutil {
namespace detail {

struct ClientState;
struct JobHandle;

}  // namespace detail

/// A submitted loop or graph. Its arrays must outlive it.
class [[nodiscard]] Job {
 public:
  Job(Job&& other) noexcept;
  Job& operator=(Job&& other) noexcept;
  /// Waits for the job, and drops its errors. If an exception is unwinding, it cancels first.
  ~Job();

  /// Whether it has ended within that time.
  bool WaitFor(Seconds limit) const;
  /// No further chunk or task of it starts. It has still to be waited for.
  void Cancel() const;
  /// Waits, and throws what the first task to fail threw. Otherwise, the report of the first that
  /// was cancelled, or else of the last.
  Report Get() const;
  /// Waits, and gives one task's report or throws its error.
  Report Get(const Task& task) const;

 private:
  friend class Client;

  explicit Job(std::unique_ptr<detail::JobHandle> handle);

  std::unique_ptr<detail::JobHandle> handle_;
};

enum class Priority { kLow, kNormal, kHigh };

struct ClientOptions {
  std::string name = "client";  ///< For traces and reports.
  /// Among busy clients of one priority, its part of each device's time. From 0.001 to 1000.
  double weight = 1;
  /// A higher one goes first, but leaves a lower one a sixteenth of its time.
  Priority priority = Priority::kNormal;
  /// Unless 0, the jobs that it is to complete each second. They are started no faster, and its
  /// weight is adjusted until they take no longer.
  double rate = 0;
  size_t max_jobs = 16;  ///< That have not ended. From 1 to 1024.
};

struct ClientStatus {
  size_t jobs = 0;  ///< That have not ended.
  uint64_t completed = 0;
  Seconds device_time{};          ///< Of all its chunks, each for its longest stage.
  double rate = 0;                ///< With a rate target, the jobs completed each second of late.
  bool rate_unreachable = false;  ///< That falls short, as its jobs take too long.
};

/// Submits jobs to a runtime, and shares the devices with its other clients. Thread-safe; copies
/// are the same client.
class Client {
 public:
  explicit Client(const Runtime& runtime, const ClientOptions& options = {});
  Client(const Client&) = default;
  Client& operator=(const Client&) = default;

  /// Its tasks also wait for those of any earlier job that use the same arrays, if either writes.
  /// Waits while the client has `max_jobs`. Throws `Error` if the graph has a cycle.
  Job Submit(const Graph& graph) const;
  /// The same, but gives nothing instead of waiting.
  std::optional<Job> TrySubmit(const Graph& graph) const;
  /// Submits one loop, with the arguments of `Graph::Add`.
  template <class Work, class... Arguments>
  Job Submit(const Loop& loop, Work&& work, Arguments&&... arguments) const {
    Graph graph;
    graph.Add(loop, std::forward<Work>(work), std::forward<Arguments>(arguments)...);
    return Submit(graph);
  }

  ClientStatus status() const;

 private:
  std::shared_ptr<detail::ClientState> state_;
};

}  // namespace clutil
