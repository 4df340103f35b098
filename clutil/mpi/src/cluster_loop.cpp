// The form of `ParallelFor` that takes a cluster. Every rank goes through the same steps whatever
// fails, and errors travel as messages, so that no rank is left waiting.

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "api/internals.hpp"
#include "check/check.hpp"
#include "devices/process.hpp"
#include "launch/split_dimension.hpp"
#include "mpi/agreement.hpp"
#include "mpi/cluster_state.hpp"
#include "mpi/coordinator.hpp"
#include "mpi/rank_worker.hpp"

namespace clutil::detail {
namespace mpi {
namespace {

class ClusterLoop {
 public:
  ClusterLoop(ClusterState& cluster, const Loop& loop, const Kernel& kernel)
      : cluster_(cluster),
        channel_(cluster.channel),
        runtime_(*Internals::Of(*cluster.runtime)),
        settings_(Internals::Of(loop)),
        kernel_(kernel) {}

  Report Run(std::vector<ClusterArgument> arguments) {
    Agree(std::move(arguments));
    replica_->Begin(agreement_.layout, channel_);
    const Outcome outcome = channel_.Broadcast(Work());
    replica_->ShareOutputs(channel_);
    if (outcome.loop_error) {
      throw LoopError(Error(outcome.error.what, outcome.error.status), outcome.report,
                      outcome.uncertain);
    }
    outcome.error.ThrowIfAny();
    return outcome.report;
  }

 private:
  void Agree(std::vector<ClusterArgument> arguments) {
    LoopDescription own = DescribeLoop(settings_, *Internals::Of(kernel_), arguments);
    DropUnitDimensions(settings_, *Internals::Of(kernel_), WithoutPlacing(arguments));
    own.dropped = settings_.dropped;
    own.traced = runtime_.tracer.has_value();
    own.checked = runtime_.settings.check;
    description_ = channel_.Broadcast(own);
    settings_.deadline = description_.deadline;
    Negotiate([&] {
      RequireSame(own, description_);
      settings_.dimensions = settings_.dimensions + settings_.dropped - description_.dropped;
      settings_.dropped =
          description_.dropped;  // the root's, as not every rank need have a stop token
      if (Internals::RuntimeOf(kernel_).get() != &runtime_)
        throw Error("its kernel is of another Runtime; compile it with Cluster::runtime");
      replica_.emplace(std::move(arguments), description_, channel_.root());
    });
    group_limit_ = agreement_.group_limit;
    if (group_limit_ != UINT64_MAX) Negotiate([] {});
    if (agreement_.layouts_differ) {
      common_ = agreement_.layout;
      Negotiate([] {});
    }
    if (description_.checked) channel_.Together([&] { Check(); });
    stopwatch_ = {};  // Ranks' clocks may differ, but this moment is nearly the same on all.
  }

  void Negotiate(const std::function<void()>& first) {
    Offer offer;
    offer.host = cluster_.host;
    try {
      first();
      Prepare(offer);
    } catch (...) {
      offer.error = RankError::Current(channel_.rank());
    }
    offers_ = channel_.Gather(offer);
    Agreement agreement = channel_.root() ? Reconcile(offers_, kernel_.name()) : Agreement();
    // No other rank's launch has seen the root's arrays.
    if (channel_.root() && !launch_ && !agreement.error.any() && !agreement.layouts_differ)
      agreement.error = replica_->FindOverlap(agreement.layout.routes);
    agreement_ = channel_.Broadcast(agreement);
    agreement_.error.ThrowIfAny();
  }

  void Prepare(Offer& offer) {
    Geometry geometry = Geometry::Of(settings_);
    geometry.group_limit = group_limit_;
    const LaunchScope scope{.footprint = common_ ? &common_->footprint : nullptr,
                            .finest_grain = common_ ? common_->grain : 0,
                            .strided = false};
    try {
      launch_.reset();
      launch_ = std::make_shared<const Launch>(Internals::Of(kernel_), geometry,
                                               replica_->arguments(), runtime_, scope);
      DescribeAbility(*launch_, runtime_, offer);
    } catch (const NoDeviceCanRun& error) {
      offer.left_out = runtime_.devices.empty() ? cluster_.why_no_device : error.what();
    }
  }

  // Only the root has all the data to check a launch with.
  void Check() {
    if (!channel_.root()) return;
    notes_ = launch_
                 ? CheckLoop(*launch_, runtime_)
                 : std::vector<std::string>{"nothing was checked: the root cannot run the kernel"};
  }

  // Only the root's result counts.
  Outcome Work() {
    std::optional<Coordinator> coordinator;
    std::optional<RankWorker> rank_worker;
    MessageExchange exchange(channel_, [&](int peer, const Note& note) {
      note.kind < Note::Kind::kWant ? rank_worker->Receive(note) : coordinator->Receive(peer, note);
    });
    rank_worker.emplace(RankWorker::Setting{channel_, exchange, *replica_, settings_, stopwatch_,
                                            description_.traced});
    if (channel_.root()) {
      coordinator.emplace(Coordinator::Setting{exchange, *replica_, runtime_, settings_,
                                               *Internals::Of(kernel_), stopwatch_},
                          offers_, agreement_.grain, std::move(notes_));
    }
    rank_worker->Start(launch_, runtime_, cluster_.executor);
    // Anything thrown here, such as for want of memory, leaves no way to tell the other ranks.
    channel_.Poll([&]() noexcept {
      Activity activity = exchange.Look();
      if (rank_worker->Advance()) activity = Activity::kSome;
      if (coordinator && coordinator->Advance()) activity = Activity::kSome;
      const bool finished =
          rank_worker->finished() && exchange.idle() && (!coordinator || coordinator->finished());
      return finished ? Activity::kFinished : activity;
    });

    const std::vector own(rank_worker->contributes() ? 1 : 0, channel_.rank());
    const RankError late =
        replica_->Collect(coordinator ? coordinator->Contributors() : own, channel_);
    return coordinator ? coordinator->Conclude(late) : Outcome();
  }

  ClusterState& cluster_;
  Channel& channel_;
  RuntimeState& runtime_;
  LoopSettings settings_;
  const Kernel& kernel_;
  LoopDescription description_;
  std::optional<Replica> replica_;
  std::shared_ptr<const Launch> launch_;  // null if this rank can run nothing
  std::vector<Offer> offers_;
  Agreement agreement_;
  uint64_t group_limit_ = UINT64_MAX;
  std::optional<Layout> common_;  // if the ranks' own differ
  std::vector<std::string> notes_;
  Stopwatch stopwatch_;
};

}  // namespace
}  // namespace mpi

Report RunOnCluster(const Cluster& cluster, const Loop& loop, const Kernel& kernel,
                    std::vector<ClusterArgument> arguments) {
  mpi::Channel::RequireMpi();
  const LibraryCall call;
  return mpi::ClusterLoop(mpi::ClusterState::Of(cluster), loop, kernel).Run(std::move(arguments));
}

}  // namespace clutil::detail
