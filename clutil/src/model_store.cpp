#include "clutil/src/model_store.hpp"

#include <fmt/core.h>

#include <chrono>
#include <utility>

#include "scheduler/src/model_json.hpp"

namespace clutil::detail {
namespace {

// Thousands of typical models.
constexpr uint64_t kCapacityBytes = 64 << 20;
// A program that invents a name for each loop must not grow without bound.
constexpr size_t kMostInMemory = 4096;
// A loop that runs a thousand times a second is still written only this often.
constexpr std::chrono::seconds kWritePause{2};

}  // namespace

CacheFolder ModelFolder(const std::filesystem::path& cache_dir) {
  return {cache_dir.empty() ? cache_dir : cache_dir / "models", ".json", kCapacityBytes};
}

ModelStore::ModelStore(bool enabled, const std::filesystem::path& cache_dir)
    : enabled_(enabled), folder_(ModelFolder(cache_dir)) {
  if (enabled_ && folder_.enabled()) writer_ = std::thread(&ModelStore::WriteInBackground, this);
}

ModelStore::~ModelStore() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  wake_writer_.notify_one();
  if (writer_.joinable()) writer_.join();
}

std::shared_ptr<const LoopModel> ModelStore::Find(const std::string& key,
                                                  std::vector<std::string>& notes) {
  if (!Keeps(key)) return nullptr;
  const std::scoped_lock lock(mutex_);
  if (const auto known = models_.find(key); known != models_.end()) return known->second;

  std::shared_ptr<const LoopModel> model;
  try {
    const std::optional<std::string> text = folder_.Load(key, kMaxModelBytes);
    if (text) model = std::make_shared<LoopModel>(ReadModel(*text));
  } catch (const std::runtime_error& error) {
    notes.push_back(
        fmt::format("ignored the model in {}: {}", folder_.PathOf(key).string(), error.what()));
  }
  Remember(key, model);
  return model;
}

void ModelStore::Put(const std::string& key, LoopModel model) {
  auto shared = std::make_shared<const LoopModel>(std::move(model));
  const std::scoped_lock lock(mutex_);
  Remember(key, shared);
  if (!writer_.joinable()) return;
  if (unwritten_.empty()) wake_writer_.notify_one();
  if (unwritten_.size() < kMostInMemory) unwritten_[key] = std::move(shared);
}

void ModelStore::Remember(const std::string& key, std::shared_ptr<const LoopModel> model) {
  if (models_.size() == kMostInMemory && !models_.contains(key)) models_.clear();
  models_[key] = std::move(model);
}

void ModelStore::WriteInBackground() {
  std::unique_lock lock(mutex_);
  while (!closing_ || !unwritten_.empty()) {
    wake_writer_.wait(lock, [&] { return closing_ || !unwritten_.empty(); });
    const Models batch = std::exchange(unwritten_, {});
    lock.unlock();
    for (const auto& [key, model] : batch) Write(key, *model);
    lock.lock();
    wake_writer_.wait_for(lock, kWritePause, [&] { return closing_; });
  }
}

void ModelStore::Write(const std::string& key, const LoopModel& model) const {
  try {
    if (const auto text = folder_.Load(key, kCapacityBytes)) ReadModel(*text);
  } catch (const NewerModel&) {
    return;                              // a later release shares this folder
  } catch (const std::runtime_error&) {  // NOLINT(bugprone-empty-catch): damaged, so replace it
  }
  folder_.Store(key, WriteModel(model));
}

}  // namespace clutil::detail
