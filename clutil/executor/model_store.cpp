#include "executor/model_store.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "scheduler/model_json.hpp"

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
    : enabled_(enabled), folder_(ModelFolder(cache_dir)) {}

void ModelStore::Close() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  wake_writer_.notify_one();
  writer_.Wait();
}

std::shared_ptr<const LoopModel> ModelStore::Find(const std::string& key,
                                                  std::vector<std::string>& notes, uint64_t items) {
  if (!Keeps(key)) return nullptr;
  const std::scoped_lock lock(mutex_);
  if (const auto known = models_.find(key); known != models_.end()) {
    const Classes& classes = known->second;
    const auto own = std::ranges::find(classes, SizeClass(items), &LoopModel::size_class);
    return classes.empty() ? nullptr : items > 0 && own != classes.end() ? *own : classes.back();
  }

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

std::shared_ptr<const LoopModel> ModelStore::Put(const std::string& key, LoopModel model) {
  auto shared = std::make_shared<const LoopModel>(std::move(model));
  const std::scoped_lock lock(mutex_);
  Remember(key, shared);
  if (!folder_.enabled()) return shared;
  if (unwritten_.empty()) writer_.Post([this] { WriteInBackground(); });
  if (unwritten_.size() < kMostInMemory) unwritten_[key] = shared;
  return shared;
}

void ModelStore::Remember(const std::string& key, std::shared_ptr<const LoopModel> model) {
  if (models_.size() == kMostInMemory && !models_.contains(key)) models_.clear();
  Classes& classes = models_[key];
  if (!model) return;
  std::erase_if(classes, [&](const auto& old) { return old->size_class == model->size_class; });
  classes.push_back(std::move(model));
}

void ModelStore::WriteInBackground() {
  std::unique_lock lock(mutex_);
  const Models batch = std::exchange(unwritten_, {});
  lock.unlock();
  for (const auto& [key, model] : batch) Write(key, *model);
  folder_.Trim();
  lock.lock();
  wake_writer_.wait_for(lock, kWritePause, [&] { return closing_; });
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
