#include "clutil/runtime.hpp"

#include <algorithm>
#include <utility>

#include "clutil/src/in_parallel.hpp"
#include "clutil/src/process.hpp"
#include "clutil/src/program/compiled_program.hpp"
#include "clutil/src/runtime_state.hpp"
#include "devices/src/calls.hpp"
#include "devices/src/discovery.hpp"
#include "devices/src/host_device.hpp"

namespace clutil {
namespace detail {
namespace {

std::vector<Candidate> Candidates(const Selection& selection) {
  try {
    return DiscoverDevices();
  } catch (const Error&) {
    if (!HostWillDo(selection)) throw;
    return {};
  }
}

std::vector<Device> OpenSelected(const Selection& selection) {
  const std::vector<Candidate> candidates = Candidates(selection);
  const std::vector<std::string> reasons = Select(candidates, selection);
  std::vector<DeviceInfo> selected;
  for (size_t i = 0; i < candidates.size(); ++i) {
    if (reasons[i].empty()) selected.push_back(candidates[i].info);
  }
  try {
    return OpenDevices(selected);
  } catch (const Error&) {
    if (!HostWillDo(selection)) throw;
    return {};
  }
}

// A quarter is left to the driver, the display and the program's own buffers.
uint64_t CapacityOf(const DeviceInfo& device, const Settings& settings) {
  const uint64_t usual = device.memory_bytes / 4 * 3;
  if (device.shares_host_memory) return usual;
  return std::min(device.memory_bytes, settings.device_memory_limit.value_or(usual));
}

std::shared_ptr<const CompiledProgram> BuildFor(const RuntimeState& runtime, SourceTree source) {
  RefuseAfterFork();
  auto program =
      std::make_shared<CompiledProgram>(std::move(source), runtime.devices, runtime.programs);
  program->RequireBuild();
  return program;
}

// Equal names are told apart by their order.
std::vector<const SimulatedDevice*> MatchProbed(std::span<const Device> devices,
                                                const Machine& machine) {
  std::vector<const SimulatedDevice*> matched;
  for (const Device& device : devices) {
    const auto found = std::ranges::find_if(machine.devices, [&](const SimulatedDevice& probed) {
      return probed.name == device.info().name && std::ranges::count(matched, &probed) == 0;
    });
    matched.push_back(found == machine.devices.end() ? nullptr : &*found);
  }
  return matched;
}

}  // namespace

// A context takes up to 300 ms on a GPU, so they are made side by side.
std::vector<Device> OpenDevices(std::span<const DeviceInfo> wanted) {
  std::vector<std::optional<Device>> opened(wanted.size());
  std::vector<std::optional<Error>> failures(wanted.size());
  InParallel(wanted.size(), [&](size_t i) {
    try {
      opened[i].emplace(wanted[i].id);
    } catch (const Error& error) {
      failures[i] = error;
    }
  });
  std::vector<Device> devices;
  for (std::optional<Device>& device : opened) {
    if (device) devices.push_back(std::move(*device));
  }
  if (devices.empty() && !wanted.empty()) throw Error(*failures.front());
  return devices;
}

std::vector<Device> Adopted(const RuntimeOptions& options) {
  if (options.devices || options.embargo || options.predicate) {
    throw Error(
        "the option `adopt` names the devices itself; drop `devices`, `embargo` and "
        "`predicate`");
  }
  for (const Device& device : options.adopt) {
    if (std::ranges::count(options.adopt, device) > 1) {
      throw Error(device.info().name + " is adopted twice; list each device once");
    }
  }
  return options.adopt;
}

std::shared_ptr<RuntimeState> MakeState(std::vector<Device> devices, Settings settings,
                                        bool may_use_host) {
  return {new RuntimeState(std::move(devices), std::move(settings), may_use_host),
          DeleteUnlessForked()};
}

RuntimeState::RuntimeState(std::vector<Device> chosen, Settings given, bool may_use_host)
    : devices(std::move(chosen)),
      settings(std::move(given)),
      programs(settings.cache_dir),
      models(settings.models, settings.cache_dir) {
  if (!settings.trace.empty()) tracer.emplace(settings.trace);
  std::vector<Device> all = devices;
  const auto is_cpu = [](const Device& device) { return device.info().type == DeviceType::kCpu; };
  if (may_use_host && std::ranges::none_of(all, is_cpu)) all.push_back(HostDevice::Make());
  probed = MatchProbed(all, settings.machine);
  const auto host = std::make_shared<SharedHost>();
  for (const Device& device : all) {
    const uint64_t capacity = capacities.emplace_back(CapacityOf(device.info(), settings));
    pools.push_back(std::make_unique<WorkerPool>(
        device, pools.size(), MemoryAmount{capacity, settings.pinned_memory_limit},
        settings.most_cores, host));
  }
}

// Any call to a device that has failed may hang, and its threads may never return.
RuntimeState::~RuntimeState() {
  for (std::unique_ptr<WorkerPool>& pool : pools) {
    Health& health = pool->health();
    if (health.Stuck() || !health.WhyQuarantined().empty()) Leak(pool.release());
  }
}

}  // namespace detail

using detail::BuildFor, detail::SourceTree;

Runtime::Runtime(const RuntimeOptions& options) {
  detail::RefuseAfterFork();
  detail::Settings settings = detail::ReadSettings(options);
  std::vector<Device> devices =
      options.adopt.empty() ? detail::OpenSelected(settings.selection) : detail::Adopted(options);
  const bool may_use_host = options.adopt.empty() && SelectsHost(settings.selection);
  state_ = detail::MakeState(std::move(devices), std::move(settings), may_use_host);
}

std::span<const Device> Runtime::devices() const { return state_->devices; }

Program Runtime::Compile(std::string_view source, const BuildOptions& options) const {
  return {state_, BuildFor(*state_, SourceTree::OfText(source, options))};
}

Program Runtime::Compile(const EmbeddedSource& source, const BuildOptions& options) const {
  return {state_, BuildFor(*state_, SourceTree::OfEmbedded(source, options))};
}

Program Runtime::CompileFile(const std::filesystem::path& file, const BuildOptions& options) const {
  return {state_, BuildFor(*state_, SourceTree::OfFile(file, options))};
}

Program Runtime::Import(cl_program program) const {
  if (program == nullptr) throw Error("cannot import a null cl_program", CL_INVALID_PROGRAM);
  const std::string source = detail::QueryText(clGetProgramInfo, program, CL_PROGRAM_SOURCE);
  if (source.empty()) {
    throw Error("cannot import a program that was made from a binary; pass its source to Compile");
  }
  BuildOptions options;
  for (auto* device :
       detail::QueryList<cl_device_id>(clGetProgramInfo, program, CL_PROGRAM_DEVICES)) {
    if (!options.options.empty()) break;
    options.options =
        detail::QueryText(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_OPTIONS);
  }
  return Compile(source, options);
}

Kernel Runtime::Import(cl_kernel kernel) const {
  if (kernel == nullptr) throw Error("cannot import a null cl_kernel", CL_INVALID_KERNEL);
  return Import(detail::Query<cl_program>(clGetKernelInfo, kernel, CL_KERNEL_PROGRAM))
      .GetKernel(detail::QueryText(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME));
}

}  // namespace clutil
