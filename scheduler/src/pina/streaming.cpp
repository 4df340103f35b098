#include "scheduler/src/pina/streaming.hpp"

#include <algorithm>
#include <memory>
#include <optional>

#include "scheduler/src/pina/balancer.hpp"
#include "scheduler/src/pina/memory.hpp"
#include "scheduler/src/pina/one_chunk.hpp"

namespace clutil::detail {
namespace {

/// If a loop has become this many times dearer, that is put down to its data and not to the devices
/// that ran it. Otherwise a device that was left out would seem to have become the fastest.
constexpr double kDearerData = 2.0;

/// Runs a loop as one chunk or hands it to a `Balancer`, and keeps the model between loops.
class StreamingPina final : public LearningPolicy {
 public:
  void Recall(const LoopModel& prior) override { prior_ = &prior; }

  void Start(const LoopState& loop) override {
    priors_ = MatchDevices(loop, prior_);
    if (loop.remaining == 0) return;
    if (!AnyRetry(loop)) only_device_ = OneChunkDevice(loop, priors_);
    if (!only_device_) StartBalancing(loop);
  }

  Decision Next(const LoopState& loop, size_t device) override {
    if (!balancer_ && !loop.devices[*only_device_].usable) StartBalancing(loop);
    if (balancer_) return balancer_->Next(loop, device);
    if (device != only_device_) return {};
    const DeviceModel& model = *priors_[device];
    const Range all = loop.free.front();  // Less than the loop only after a failure.
    const double items =
        static_cast<double>(all.size()) * static_cast<double>(loop.items_per_index);
    return {.range = all, .predicted = model.kernel * std::max(items, model.width)};
  }

  void Observe(const LoopState& loop, const ChunkRecord& chunk) override {
    if (balancer_) return balancer_->Observe(loop, chunk);
    if (chunk.range == loop.range) only_chunk_ = chunk;
  }

  LoopModel Learned(const LoopState& loop) const override {
    LoopModel learned = CarryOver(loop, priors_, prior_);
    std::optional<double> dearer;  // The least change among the devices that ran.
    for (size_t device = 0; device < priors_.size(); ++device) {
      DeviceModel& model = learned.devices[device];
      if (balancer_) balancer_->Store(loop, device, model);
      if (!balancer_ && Ran(device)) LearnFromOneChunk(loop, *only_chunk_, model);
      if (!Ran(device) || !priors_[device]->measured()) continue;
      dearer = std::min(dearer.value_or(HUGE_VAL), model.kernel / priors_[device]->kernel);
    }
    for (size_t device = 0; device < priors_.size(); ++device) {
      DeviceModel& model = learned.devices[device];
      if (!Ran(device) && dearer > kDearerData) model.kernel *= *dearer;
      if (!loop.devices[device].usable) continue;
      const bool cut_back = balancer_ && balancer_->CutBack(device);
      CountTowardsRetry(loop.now, !Ran(device) || cut_back, model);
    }
    return learned;
  }

  std::string WhyUnused(const LoopState& loop, size_t device) const override {
    if (balancer_) return balancer_->WhyUnused(loop, device);
    if (!only_device_ || device == only_device_) return {};
    return "the loop is too short to gain from a second device";
  }

 private:
  bool Ran(size_t device) const {
    return balancer_ ? balancer_->Ran(device) : only_chunk_ && only_chunk_->device == device;
  }

  bool Retries(const LoopState& loop, size_t device) const {
    return DueForRetry(*priors_[device]) && loop.devices[device].usable &&
           std::ranges::count_if(loop.devices, &DeviceState::usable) > 1;
  }

  bool AnyRetry(const LoopState& loop) const {
    for (size_t device = 0; device < priors_.size(); ++device) {
      if (Retries(loop, device)) return true;
    }
    return false;
  }

  void StartBalancing(const LoopState& loop) {
    std::vector<const DeviceModel*> believed = priors_;
    for (size_t device = 0; device < believed.size(); ++device) {
      if (Retries(loop, device)) believed[device] = &BlankModel();
    }
    balancer_ = std::make_unique<Balancer>(loop, believed);
  }

  const LoopModel* prior_ = nullptr;
  std::vector<const DeviceModel*> priors_;
  std::optional<size_t> only_device_;
  std::optional<ChunkRecord> only_chunk_;
  std::unique_ptr<Balancer> balancer_;
};

}  // namespace

std::unique_ptr<LearningPolicy> MakeStreamingPina() { return std::make_unique<StreamingPina>(); }

}  // namespace clutil::detail
