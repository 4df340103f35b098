// The form of `ParallelFor` that takes a cluster. Every rank goes through the same steps whatever
// fails, and errors travel as messages, so that no rank is left waiting.

#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "clutil/mpi/src/cluster_state.hpp"
#include "clutil/mpi/src/dealer.hpp"
#include "clutil/mpi/src/hand.hpp"
#include "clutil/mpi/src/terms.hpp"
#include "clutil/src/check/check.hpp"
#include "clutil/src/internals.hpp"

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
    replica_->ShareWholeInputs(channel_);
    const Outcome outcome = channel_.Broadcast(Work());
    replica_->ShareOutputs(accord_.extents, channel_);
    if (outcome.loop_error) {
      throw LoopError(Error(outcome.trouble.what, outcome.trouble.status), outcome.report,
                      outcome.uncertain);
    }
    outcome.trouble.ThrowIfAny();
    return outcome.report;
  }

 private:
  void Agree(std::vector<ClusterArgument> arguments) {
    Terms own = TermsOf(settings_, *Internals::Of(kernel_), arguments);
    own.traced = runtime_.tracer.has_value();
    own.checked = runtime_.settings.check;
    terms_ = channel_.Broadcast(own);
    settings_.deadline = terms_.deadline;
    Negotiate([&] {
      RequireSame(own, terms_);
      if (Internals::RuntimeOf(kernel_).get() != &runtime_)
        throw Error("its kernel is of another Runtime; compile it with Cluster::runtime");
      replica_.emplace(std::move(arguments), terms_, channel_.root());
    });
    if (accord_.group_limit != UINT64_MAX) Negotiate([] {});
    if (terms_.checked) channel_.Together([&] { Check(); });
    stopwatch_ = {};  // Ranks' clocks may differ, but this moment is nearly the same on all.
  }

  void Negotiate(const std::function<void()>& first) {
    Offer offer;
    offer.host = cluster_.host;
    try {
      first();
      Prepare(offer);
    } catch (...) {
      offer.trouble = Trouble::Current(channel_.rank());
    }
    offers_ = channel_.Gather(offer);
    Accord accord = channel_.root() ? Reconcile(offers_, kernel_.name()) : Accord();
    // No other rank's launch has seen the root's arrays.
    if (channel_.root() && !launch_ && !accord.trouble.any())
      accord.trouble = replica_->FindOverlap(accord.extents);
    accord_ = channel_.Broadcast(accord);
    accord_.trouble.ThrowIfAny();
  }

  void Prepare(Offer& offer) {
    Geometry geometry = Geometry::Of(settings_);
    geometry.group_limit = accord_.group_limit;
    try {
      launch_.reset();
      launch_ = std::make_shared<const Launch>(Internals::Of(kernel_), geometry,
                                               replica_->arguments(), runtime_);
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
    std::optional<Dealer> dealer;
    std::optional<Hand> hand;
    Courier courier(channel_, [&](int peer, const Note& note) {
      note.kind < Note::Kind::kWant ? hand->Hear(note) : dealer->Hear(peer, note);
    });
    hand.emplace(Hand::Setting{channel_, courier, *replica_, settings_, stopwatch_, terms_.traced});
    if (channel_.root()) {
      dealer.emplace(Dealer::Setting{courier, *replica_, runtime_, settings_,
                                     *Internals::Of(kernel_), stopwatch_},
                     offers_, accord_.grain, std::move(notes_));
    }
    hand->Start(launch_, runtime_, cluster_.executor);
    // Anything thrown here, such as for want of memory, leaves no way to tell the other ranks.
    channel_.Poll([&]() noexcept {
      Activity activity = courier.Look();
      if (hand->Advance()) activity = Activity::kSome;
      if (dealer && dealer->Advance()) activity = Activity::kSome;
      const bool finished = hand->finished() && courier.idle() && (!dealer || dealer->finished());
      return finished ? Activity::kFinished : activity;
    });

    const std::vector own(hand->contributes() ? 1 : 0, channel_.rank());
    const Trouble late = replica_->Collect(dealer ? dealer->Contributors() : own, channel_);
    return dealer ? dealer->Conclude(late) : Outcome();
  }

  ClusterState& cluster_;
  Channel& channel_;
  RuntimeState& runtime_;
  LoopSettings settings_;
  const Kernel& kernel_;
  Terms terms_;
  std::optional<Replica> replica_;
  std::shared_ptr<const Launch> launch_;  // null if this rank can run nothing
  std::vector<Offer> offers_;
  Accord accord_;
  std::vector<std::string> notes_;
  Stopwatch stopwatch_;
};

}  // namespace
}  // namespace mpi

Report RunOnCluster(const Cluster& cluster, const Loop& loop, const Kernel& kernel,
                    std::vector<ClusterArgument> arguments) {
  mpi::Channel::RequireMpi();
  return mpi::ClusterLoop(mpi::ClusterState::Of(cluster), loop, kernel).Run(std::move(arguments));
}

}  // namespace clutil::detail
