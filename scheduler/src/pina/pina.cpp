// PINA, after the policy of that name in Weber's clUtil. docs/pina.md explains it.
#include <memory>

#include "scheduler/src/pina/resident.hpp"
#include "scheduler/src/pina/streaming.hpp"

namespace clutil {
namespace detail {
namespace {

/// Takes the form that suits the loop.
class Pina final : public LearningPolicy {
 public:
  void Recall(const LoopModel& prior) override { prior_ = &prior; }

  void Start(const LoopState& loop) override {
    form_ =
        loop.resident || loop.recurring ? std::make_unique<ResidentPina>() : MakeStreamingPina();
    if (prior_ != nullptr) form_->Recall(*prior_);
    form_->Start(loop);
  }

  Decision Next(const LoopState& loop, size_t device) override { return form_->Next(loop, device); }
  void Observe(const LoopState& loop, const ChunkRecord& chunk) override {
    form_->Observe(loop, chunk);
  }
  LoopModel Learned(const LoopState& loop) const override { return form_->Learned(loop); }
  std::string WhyUnused(const LoopState& loop, size_t device) const override {
    return form_->WhyUnused(loop, device);
  }

 private:
  const LoopModel* prior_ = nullptr;
  std::shared_ptr<LearningPolicy> form_;  // never shared: a policy is copied only before it starts
};

}  // namespace
}  // namespace detail

AnyPolicy PinaPolicy() { return {detail::Pina(), "pina"}; }

}  // namespace clutil
