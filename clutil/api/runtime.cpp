#include "clutil/runtime.hpp"

#include <algorithm>
#include <utility>

#include "api/environment.hpp"
#include "api/internals.hpp"
#include "devices/calls.hpp"
#include "devices/discovery.hpp"
#include "devices/process.hpp"
#include "devices/quirks.hpp"
#include "program/compiled_program.hpp"
#include "threads/thread_pool.hpp"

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

}  // namespace

std::shared_ptr<const CompiledProgram> BuildFor(const RuntimeState& runtime, SourceTree source,
                                                const std::optional<Analyser>& analyser) {
  const LibraryCall call;
  auto program =
      std::make_shared<CompiledProgram>(std::move(source), runtime.devices, runtime.programs,
                                        analyser.value_or(runtime.settings.analyser));
  program->RequireBuild();
  return program;
}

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

}  // namespace detail

using detail::BuildFor, detail::SourceTree;

Runtime::Runtime(const RuntimeOptions& options) {
  const detail::LibraryCall call;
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
    options.options = detail::OptionsAsGiven(
        detail::QueryText(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_OPTIONS));
  }
  return Compile(source, options);
}

Kernel Runtime::Import(cl_kernel kernel) const {
  if (kernel == nullptr) throw Error("cannot import a null cl_kernel", CL_INVALID_KERNEL);
  return Import(detail::Query<cl_program>(clGetKernelInfo, kernel, CL_KERNEL_PROGRAM))
      .GetKernel(detail::QueryText(clGetKernelInfo, kernel, CL_KERNEL_FUNCTION_NAME));
}

}  // namespace clutil
