// What a launch costs the modelled device.

#include <array>
#include <cstring>
#include <span>
#include <string>

#include "emulator/state.hpp"

namespace emulator {
namespace {

using clutil::detail::DeclaredCost, clutil::detail::DeclaredItems;

// The library launches a twin of the user's kernel, under a longer name.
std::string NameOf(cl_kernel kernel) {
  constexpr std::string_view kTwin = "clutil_slice_";
  std::array<char, 1024> text{};
  Shared().cl.clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, text.size(), text.data(), nullptr);
  const std::string name = text.data();
  return name.starts_with(kTwin) ? name.substr(kTwin.size()) : name;
}

// As a driver would, this moves whole objects, and takes any that may be written to have been.
uint64_t Fetch(const Arguments& arguments, const Device& device) {
  uint64_t bytes = 0;
  for (const auto& [index, handle] : arguments.memory) {
    const auto found = Shared().memory.find(handle);
    if (found == Shared().memory.end()) continue;
    Memory& memory = found->second;
    if (memory.pinned || (memory.filled && !memory.current.contains(&device)))
      bytes += memory.bytes;
    if (!memory.read_only) memory.current.clear();
    memory.current.insert(&device);
    memory.filled = true;
  }
  return device.discrete() ? bytes : 0;
}

Command LaunchCost(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions,
                   const size_t* offset, const size_t* global, const size_t* /*local*/) {
  const Device* const device = DeviceOf(queue);
  if (device == nullptr || global == nullptr || dimensions > 3) return {};
  Command command{Engine::kCompute, 1};
  for (cl_uint d = 0; d < dimensions; ++d) {
    // An offset that points past the loop carries some other value, not an index.
    const size_t skipped = offset != nullptr ? offset[d] * command.amount : 0;
    if (static_cast<double>(skipped) < Shared().timing.items()) command.first += skipped;
    command.amount *= global[d];
  }
  const std::string name = NameOf(kernel);
  if (command.amount == 1 && name.ends_with("_probe")) return {};
  command.cost = device->spec.CostOf(name);

  const std::scoped_lock lock(Shared().mutex);
  const Arguments& arguments = Shared().arguments[kernel];
  if (arguments.declared) {
    command.first = arguments.declared->first;
    command.amount = arguments.declared->count;
  }
  if (arguments.costs) {
    command.cost = 0;
    for (const auto& [part, items] : *arguments.costs)
      command.cost += items * device->spec.CostOf(part);
  }
  command.fetched = Fetch(arguments, *device);
  return command;
}

Command TaskCost(cl_command_queue queue, cl_kernel kernel) {
  const size_t one = 1;
  return LaunchCost(queue, kernel, 1, nullptr, &one, &one);
}

cl_int SetArgument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  std::unique_lock lock(Shared().mutex);
  Arguments& arguments = Shared().arguments[kernel];
  if (index == clutil::detail::kDeclaredCostsIndex) {
    arguments.costs.emplace();
    for (const DeclaredCost& cost :
         std::span(static_cast<const DeclaredCost*>(value), size / sizeof(DeclaredCost)))
      arguments.costs->emplace_back(cost.name, cost.items);
    return CL_SUCCESS;
  }
  if (index == clutil::detail::kDeclaredItemsIndex) {
    if (value == nullptr || size != sizeof(DeclaredItems)) return CL_INVALID_ARG_SIZE;
    arguments.declared = *static_cast<const DeclaredItems*>(value);
    return CL_SUCCESS;
  }
  cl_mem& memory = arguments.memory[index] = nullptr;
  if (value != nullptr && size == sizeof memory) std::memcpy(&memory, value, size);
  lock.unlock();
  return Shared().cl.clSetKernelArg(kernel, index, size, value);
}

// The address of a new kernel may have belonged to a released one.
cl_kernel Fresh(cl_kernel kernel, cl_kernel original = nullptr) {
  const std::scoped_lock lock(Shared().mutex);
  Shared().arguments[kernel] = original != nullptr ? Shared().arguments[original] : Arguments{};
  return kernel;
}

cl_int CreateAllKernels(cl_program program, cl_uint capacity, cl_kernel* kernels, cl_uint* out) {
  cl_uint count = 0;
  const cl_int status = Shared().cl.clCreateKernelsInProgram(program, capacity, kernels, &count);
  if (status != CL_SUCCESS) return status;
  for (cl_uint i = 0; kernels != nullptr && i < count; ++i) Fresh(kernels[i]);
  if (out != nullptr) *out = count;
  return status;
}

}  // namespace

void InstallKernels(cl_icd_dispatch& table) {
  table.clEnqueueNDRangeKernel = kRouted<&cl_icd_dispatch::clEnqueueNDRangeKernel, LaunchCost>;
  table.clEnqueueTask = kRouted<&cl_icd_dispatch::clEnqueueTask, TaskCost>;
  table.clSetKernelArg = SetArgument;
  table.clCreateKernel = [](auto... all) { return Fresh(Shared().cl.clCreateKernel(all...)); };
  table.clCreateKernelsInProgram = CreateAllKernels;
  table.clCloneKernel = [](cl_kernel original, cl_int* status) {
    return Fresh(Shared().cl.clCloneKernel(original, status), original);
  };
  table.clCreateProgramWithSource = [](cl_context context, auto... rest) {
    for (Device* device : DevicesOf(context)) {
      const std::scoped_lock lock(Shared().mutex);
      ++device->counters.builds;
    }
    return Shared().cl.clCreateProgramWithSource(context, rest...);
  };
}

}  // namespace emulator
