#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <map>

#include "clutil/mpi/src/allotment.hpp"
#include "clutil/mpi/src/cluster_state.hpp"
#include "clutil/src/internals.hpp"
#include "clutil/src/process.hpp"
#include "clutil/src/runtime_state.hpp"

namespace clutil {
namespace detail::mpi {
namespace {

std::string HostName() {
  std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
  int length = 0;
  MPI_Get_processor_name(name.data(), &length);
  return name.data();
}

// Those that the launcher has bound this process to.
std::vector<uint32_t> AllowedCores() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::vector<uint32_t> cores;
  for (uint32_t core = 0; core < CPU_SETSIZE; ++core) {
    if (CPU_ISSET(core, &allowed)) cores.push_back(core);
  }
  return cores;
}

/// The devices that a selection names on this host, and what other ranks know them as.
struct Wishes {
  std::vector<DeviceInfo> devices;
  Holdings holdings;
  std::string why_none = "the other ranks of its host have its devices and cores";
};

// That a selection matches nothing is no error on one host of several.
Wishes FindWishes(const Selection& selection) {
  Wishes wishes;
  try {
    const std::vector<Candidate> candidates = DiscoverDevices();
    const std::vector<std::string> reasons = Select(candidates, selection);
    std::map<std::string, int> namesakes;
    for (size_t i = 0; i < candidates.size(); ++i) {
      const auto& [info, identities, defect] = candidates[i];
      const std::string name = fmt::format("{} {}", info.name, namesakes[info.name]++);
      if (!reasons[i].empty()) continue;
      wishes.devices.push_back(info);
      wishes.holdings.devices.push_back(
          {identities.empty() ? name : identities[0], CanDivide(info)});
    }
  } catch (const Error& error) {
    wishes.why_none = error.what();
  }
  return wishes;
}

std::vector<DeviceInfo> Granted(const Wishes& wishes, const Holdings& given) {
  std::vector<DeviceInfo> devices;
  for (size_t i = 0; i < wishes.devices.size(); ++i) {
    const std::string& identity = wishes.holdings.devices[i].identity;
    if (std::ranges::count(given.devices, identity, &Holdings::Device::identity) > 0)
      devices.push_back(wishes.devices[i]);
  }
  return devices;
}

}  // namespace

ClusterState::ClusterState(MPI_Comm communicator, const RuntimeOptions& options)
    : channel(communicator), host(HostName()) {
  Settings settings;
  Wishes wishes;
  channel.Together([&] {
    RefuseAfterFork();
    settings = ReadSettings(options);
    if (options.adopt.empty()) wishes = FindWishes(settings.selection);
  });
  wishes.holdings.host = host;
  wishes.holdings.cores = AllowedCores();
  const std::vector<Holdings> all = channel.Broadcast(Allot(channel.Gather(wishes.holdings)));
  const Holdings& given = all[static_cast<size_t>(channel.rank())];

  why_no_device = wishes.why_none;
  settings.in_cluster = true;
  settings.most_cores = std::max(static_cast<uint32_t>(given.cores.size()), 1U);
  // The root checks and traces for all.
  settings.check &= channel.root();
  if (!channel.root()) settings.trace.clear();
  channel.Together([&] {
    std::vector<Device> devices = options.adopt.empty() ? std::vector<Device>() : Adopted(options);
    try {
      if (devices.empty()) devices = OpenDevices(Granted(wishes, given));
    } catch (const Error& error) {
      why_no_device = error.what();
    }
    const bool may_use_host =
        options.adopt.empty() && !given.cores.empty() && SelectsHost(settings.selection);
    runtime =
        Internals::MakeRuntime(MakeState(std::move(devices), std::move(settings), may_use_host));
  });
}

}  // namespace detail::mpi

Cluster::Cluster(MPI_Comm communicator, const RuntimeOptions& options)
    : state_(std::make_shared<detail::mpi::ClusterState>(communicator, options)) {}

const Runtime& Cluster::runtime() const { return *state_->runtime; }

int Cluster::rank() const { return state_->channel.rank(); }

int Cluster::size() const { return state_->channel.size(); }

void Cluster::Agree(const std::function<void()>& step) const {
  detail::mpi::Channel::RequireMpi();
  state_->channel.Together(step);
}

}  // namespace clutil
