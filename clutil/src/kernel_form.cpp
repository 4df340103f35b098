#include <fmt/core.h>

#include <memory>
#include <utility>

#include "clutil/parallel_for.hpp"
#include "clutil/src/executor/cut.hpp"
#include "clutil/src/executor/execution.hpp"
#include "clutil/src/executor/pipeline.hpp"
#include "clutil/src/internals.hpp"
#include "clutil/src/launch/launch.hpp"

namespace clutil::detail {
namespace {

class KernelWork final : public Work {
 public:
  KernelWork(const Launch& launch, const RuntimeState& runtime)
      : launch_(launch), runtime_(runtime), pipelines_(runtime.devices.size()) {}

  std::string Admit(size_t device, DeviceState& state) const override {
    const Launch::Target& target = launch_.target(device);
    if (target.usable()) state.grain = PreferredGrain(launch_.loop(), target.groups);
    state.max_queued = runtime_.pools[device]->quirks().synchronous ? 1 : kPipelineDepth;
    return target.left_out;
  }

  bool RunsOnCaller(const WorkerPool& /*pool*/) const override { return true; }

  void Submit(Worker& worker, Ticket ticket) noexcept override {
    const size_t device = ticket.chunk.device;
    std::unique_ptr<Pipeline>& pipeline = pipelines_[device];
    if (!pipeline) {
      pipeline = std::make_unique<Pipeline>(launch_, device, worker, launch_.loop().indices());
    }
    pipeline->Submit(std::move(ticket));
  }

  // In the order of the devices, so that the same split gives the same bits.
  void Close(Report* report) override {
    for (size_t i = 0; i < pipelines_.size(); ++i) {
      if (report && pipelines_[i]) report->devices[i].bytes_down += pipelines_[i]->Close({});
    }
    pipelines_.clear();
  }

 private:
  const Launch& launch_;
  const RuntimeState& runtime_;
  std::vector<std::unique_ptr<Pipeline>> pipelines_;
};

}  // namespace

Report RunKernel(const Loop& loop, const Kernel& kernel, std::vector<Argument> arguments) {
  const Stopwatch stopwatch;
  const std::shared_ptr<RuntimeState> runtime = Internals::RuntimeOf(kernel);
  const LoopSettings& settings = Internals::Of(loop);
  const Launch launch(Internals::Of(kernel), Geometry::Of(settings), std::move(arguments));

  Plan plan{settings, launch.loop(), stopwatch, kernel.name(), launch.kernel().key()};
  if (const SlicedArray* output = launch.whole_output()) {
    plan.why_one_device = fmt::format("{} is written as a Whole, so one device runs the loop",
                                      output->parameter().name);
  }
  KernelWork work(launch, *runtime);
  return Execute(*runtime, plan, work);
}

}  // namespace clutil::detail
