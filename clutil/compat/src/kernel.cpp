#include "clutil/compat/kernel.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "compat/internals.hpp"
#include "compat/shared_device.hpp"
#include "program/geometry.hpp"
#include "scheduler/rounding.hpp"

void clUtilGrid::Add(cl_long global, cl_long local) {
  if (global < 0 || local < 1) {
    throw clUtilException(fmt::format(
        "a grid has the global size {} and the local size {}; they must be at least 0 and 1",
        global, local));
  }
  local_.push_back(static_cast<size_t>(local));
  global_.push_back(clutil::detail::RoundUp(static_cast<size_t>(global), local_.back()));
}

namespace clutil::compat {
namespace {

using detail::Parameter;

// A driver would take any eight bytes for a handle, and crash.
void SetValue(cl_kernel kernel, cl_uint index, const Parameter& parameter, const Given& given) {
  const std::span bytes(static_cast<const char*>(given.data), given.size);
  const bool null = std::ranges::count(bytes, 0) == std::ssize(bytes);
  if (parameter.kind == Parameter::Kind::kImage || (parameter.is_array() && !null)) {
    throw Error("it needs a Buffer, an Image or a cl_mem");
  }
  if (parameter.kind == Parameter::Kind::kSampler && given.kind != Given::kSampler) {
    throw Error("it needs a cl_sampler");
  }
  detail::Check(clSetKernelArg(kernel, index, given.size, given.data),
                fmt::format("pass {} bytes", given.size));
}

void SetMemory(cl_kernel kernel, cl_uint index, const Parameter& parameter, cl_mem memory,
               const SharedDevice& shared) {
  using detail::Query;
  const bool image =
      memory != nullptr &&
      Query<cl_mem_object_type>(clGetMemObjectInfo, memory, CL_MEM_TYPE) != CL_MEM_OBJECT_BUFFER;
  if (image ? parameter.kind != Parameter::Kind::kImage : !parameter.is_array()) {
    throw Error(image ? "it was given an Image" : "it was given a Buffer");
  }
  if (memory != nullptr &&
      Query<cl_context>(clGetMemObjectInfo, memory, CL_MEM_CONTEXT) != shared.device().context()) {
    throw Error(fmt::format("its memory belongs to another device than the current one, {}",
                            shared.number()));
  }
  detail::Check(clSetKernelArg(kernel, index, sizeof memory, &memory), "pass a memory object");
}

// Later arguments may have been set on the `cl_kernel` itself, as `local` ones must be. Those of
// an earlier launch may be gone.
std::vector<const clUtil::Memory*> SetArguments(const std::string& name, SharedDevice& shared,
                                                std::span<const Given> arguments) {
  auto& [kernel, parameters, given_before] = shared.KernelNamed(name);
  if (arguments.size() > parameters.size() || arguments.size() < given_before) {
    throw Error(fmt::format("kernel {} takes {} arguments, not {}", name, parameters.size(),
                            arguments.size()));
  }
  given_before = arguments.size();
  std::vector<const clUtil::Memory*> objects;
  for (cl_uint i = 0; i < arguments.size(); ++i) {
    try {
      if (arguments[i].kind == Given::kMemory) {
        objects.push_back(static_cast<const clUtil::Memory*>(arguments[i].data));
        SetMemory(kernel.get(), i, parameters[i],
                  objects.back() != nullptr ? objects.back()->getMemHandle() : nullptr, shared);
      } else if (arguments[i].kind == Given::kHandle) {
        SetMemory(kernel.get(), i, parameters[i], *static_cast<const cl_mem*>(arguments[i].data),
                  shared);
      } else {
        SetValue(kernel.get(), i, parameters[i], arguments[i]);
      }
    } catch (const Error& error) {
      throw Error(fmt::format("kernel {}: argument {} ({}): {}", name, i,
                              parameters[i].Declaration(), error.what()));
    }
  }
  std::erase(objects, nullptr);
  return objects;
}

}  // namespace

void EnqueueKernel(const std::string& name, const clUtilGrid& grid,
                   std::initializer_list<Given> arguments) {
  SharedDevice& shared = *Internals::Of(clUtil::Device::GetCurrentDevice());
  const std::vector<size_t>& global = std::get<0>(Internals::SizesOf(grid));
  const std::vector<size_t>& local = std::get<1>(Internals::SizesOf(grid));
  Translated([&] {
    const std::vector<const clUtil::Memory*> objects = SetArguments(name, shared, arguments);
    if (std::ranges::count(global, 0U) > 0) return;
    shared.Enqueue("run the kernel " + name, objects, [&](cl_command_queue queue, auto... events) {
      return clEnqueueNDRangeKernel(queue, shared.KernelNamed(name).kernel.get(),
                                    static_cast<cl_uint>(global.size()), nullptr, global.data(),
                                    local.data(), events...);
    });
  });
}

}  // namespace clutil::compat
