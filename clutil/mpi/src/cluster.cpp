#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <array>
#include <map>

#include "api/environment.hpp"
#include "api/internals.hpp"
#include "devices/process.hpp"
#include "executor/runtime_state.hpp"
#include "mpi/allotment.hpp"
#include "mpi/cluster_state.hpp"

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
struct SelectedDevices {
  std::vector<DeviceInfo> devices;
  HostResources resources;
  std::string why_none = "the other ranks of its host have its devices and cores";
};

// That a selection matches nothing is no error on one host of several.
SelectedDevices FindWishes(const Selection& selection) {
  SelectedDevices wishes;
  try {
    const std::vector<Candidate> candidates = DiscoverDevices();
    const std::vector<std::string> reasons = Select(candidates, selection);
    const std::vector<std::string> names = NamesOnHost(candidates);
    for (size_t i = 0; i < candidates.size(); ++i) {
      if (!reasons[i].empty()) continue;
      wishes.devices.push_back(candidates[i].info);
      wishes.resources.devices.push_back({names[i], CanDivide(candidates[i].info)});
    }
  } catch (const Error& error) {
    wishes.why_none = error.what();
  }
  return wishes;
}

std::vector<DeviceInfo> Granted(const SelectedDevices& wishes, const HostResources& given) {
  std::vector<DeviceInfo> devices;
  for (size_t i = 0; i < wishes.devices.size(); ++i) {
    const std::string& identity = wishes.resources.devices[i].identity;
    if (std::ranges::count(given.devices, identity, &HostResources::Device::identity) > 0)
      devices.push_back(wishes.devices[i]);
  }
  return devices;
}

}  // namespace

ClusterState::ClusterState(MPI_Comm communicator, const RuntimeOptions& options)
    : channel(communicator), host(HostName()) {
  Settings settings;
  SelectedDevices wishes;
  channel.Together([&] {
    RefuseAfterFork();
    settings = ReadSettings(options);
    if (options.adopt.empty()) wishes = FindWishes(settings.selection);
  });
  wishes.resources.host = host;
  wishes.resources.cores = AllowedCores();
  const std::vector<HostResources> all = channel.Broadcast(Allot(channel.Gather(wishes.resources)));
  const HostResources& given = all[static_cast<size_t>(channel.rank())];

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
