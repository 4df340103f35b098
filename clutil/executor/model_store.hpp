#pragma once

#include <condition_variable>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "devices/cache_folder.hpp"
#include "scheduler/model.hpp"
#include "threads/task_queue.hpp"

namespace clutil::detail {

/// The part of a cache that holds models. An empty `cache_dir` stores nothing.
CacheFolder ModelFolder(const std::filesystem::path& cache_dir);

inline std::string KeyOfNamedLoop(const std::string& name) { return "loop " + name; }

/// What earlier loops learned: in memory, and in a file per loop that a background thread keeps up
/// to date. Thread-safe.
class ModelStore {
 public:
  /// If not `enabled` it keeps nothing. With an empty `cache_dir` it keeps models in memory only.
  ModelStore(bool enabled, const std::filesystem::path& cache_dir);
  ~ModelStore() { Close(); }

  /// Writes what is still unwritten. Later models are written without a pause.
  void Close();

  /// A loop without a key has no model.
  bool Keeps(const std::string& key) const { return enabled_ && !key.empty(); }
  /// The latest of the size class of so many `items`, or else of any. Null if there is none. Says
  /// in `notes` why a file was ignored.
  std::shared_ptr<const LoopModel> Find(const std::string& key, std::vector<std::string>& notes,
                                        uint64_t items = 0);
  std::shared_ptr<const LoopModel> Put(const std::string& key, LoopModel model);

 private:
  using Models = std::map<std::string, std::shared_ptr<const LoopModel>>;
  /// One for each size class, the latest last.
  using Classes = std::vector<std::shared_ptr<const LoopModel>>;

  void Remember(const std::string& key, std::shared_ptr<const LoopModel> model);
  void WriteInBackground();
  void Write(const std::string& key, const LoopModel& model) const;

  bool enabled_;
  CacheFolder folder_;
  std::mutex mutex_;
  std::condition_variable wake_writer_;
  std::map<std::string, Classes> models_;
  Models unwritten_;
  bool closing_ = false;
  TaskQueue writer_;  // ends first
};

}  // namespace clutil::detail
