#include "virtual_device/kernel.hpp"

#include <algorithm>
#include <cstring>

#include "api/internals.hpp"
#include "devices/calls.hpp"
#include "program/logical_kernel.hpp"
#include "virtual_device/device.hpp"
#include "virtual_device/machine.hpp"

namespace virtual_device {
namespace {

using Kind = detail::Parameter::Kind;

// Needs the program's lock.
std::shared_ptr<Kernel> NewKernel(const std::shared_ptr<Program>& program,
                                  const std::string& name) {
  std::shared_ptr<const KernelFunction>& function = program->functions[name];
  if (!function) function = std::make_shared<KernelFunction>(*program->executable, name);
  return std::make_shared<Kernel>(program, function);
}

cl_kernel CreateKernel(const Valid<Program>& program, const char* name) {
  const std::scoped_lock lock(program->mutex);
  Require(program->executable.has_value(), CL_INVALID_PROGRAM_EXECUTABLE);
  Require(name != nullptr, CL_INVALID_VALUE);
  Require(program->functions.contains(name) || std::ranges::count(program->KernelNames(), name) > 0,
          CL_INVALID_KERNEL_NAME);
  return NewKernel(program, name)->Publish();
}

void CreateKernelsInProgram(const Valid<Program>& program, cl_uint capacity, cl_kernel* list,
                            cl_uint* count) {
  const std::scoped_lock lock(program->mutex);
  Require(program->executable.has_value(), CL_INVALID_PROGRAM_EXECUTABLE);
  const std::vector<std::string> names = program->KernelNames();
  Require(list == nullptr || capacity >= names.size(), CL_INVALID_VALUE);
  if (count != nullptr) *count = static_cast<cl_uint>(names.size());
  if (list == nullptr) return;
  std::vector<std::shared_ptr<Kernel>> made(names.size());
  std::ranges::transform(names, made.begin(), std::bind_front(NewKernel, program));
  std::ranges::transform(made, list, &Kernel::Publish);
}

template <class Handle>
Handle HandleAt(const void* value, size_t size) {
  Require(size == sizeof(Handle), CL_INVALID_ARG_SIZE);
  Handle handle = nullptr;
  if (value != nullptr) std::memcpy(&handle, value, sizeof handle);
  return handle;
}

Kernel::Argument MemoryArgument(const Kernel& kernel, const detail::Parameter& parameter,
                                cl_mem handle) {
  const Valid<Memory> memory(handle);
  Require(memory->context == kernel.program->context &&
              parameter.is_array() == (memory->type == CL_MEM_OBJECT_BUFFER),
          CL_INVALID_MEM_OBJECT);
  const cl_mem_flags against = parameter.read_only ? CL_MEM_WRITE_ONLY : CL_MEM_READ_ONLY;
  Require(parameter.is_array() || (memory->flags & against) == 0, CL_INVALID_ARG_VALUE);
  return std::weak_ptr<Memory>(memory);
}

Kernel::Argument ArgumentFor(const Kernel& kernel, const detail::Parameter& parameter, size_t size,
                             const void* value) {
  Require(parameter.is_array() || (value == nullptr) == (parameter.kind == Kind::kLocal),
          CL_INVALID_ARG_VALUE);
  switch (parameter.kind) {
    case Kind::kValue:
      Require(parameter.type.size != 0 ? size == parameter.type.size
                                       : size > 0 && size <= detail::kLargestValue,
              CL_INVALID_ARG_SIZE);
      return std::string(static_cast<const char*>(value), size);
    case Kind::kLocal:
      Require(size > 0, CL_INVALID_ARG_SIZE);
      return Kernel::LocalBytes{size};
    case Kind::kSampler: {
      const Valid<Sampler> sampler(HandleAt<cl_sampler>(value, size));
      Require(sampler->context == kernel.program->context, CL_INVALID_SAMPLER);
      return std::weak_ptr<Sampler>(sampler);
    }
    default:
      auto* const memory = HandleAt<cl_mem>(value, size);
      if (memory == nullptr && parameter.is_array()) return nullptr;
      return MemoryArgument(kernel, parameter, memory);
  }
}

void SetKernelArg(const Valid<Kernel>& kernel, cl_uint index, size_t size, const void* value) {
  Require(index < kernel->arguments.size(), CL_INVALID_ARG_INDEX);
  kernel->arguments[index] =
      ArgumentFor(*kernel, kernel->function->signature->parameters[index], size, value);
}

void GetKernelInfo(const Valid<Kernel>& kernel, cl_kernel_info name, Reply reply) {
  switch (name) {
    case CL_KERNEL_REFERENCE_COUNT:
      return reply(kernel->references());
    case CL_KERNEL_CONTEXT:
      return reply(kernel->program->context->handle());
    case CL_KERNEL_PROGRAM:
      return reply(kernel->program->handle());
    default:
      return reply.From(clGetKernelInfo, kernel->function->real.get(), name);
  }
}

void GetKernelArgInfo(const Valid<Kernel>& kernel, cl_uint index, cl_kernel_arg_info name,
                      Reply reply) {
  Require(index < kernel->arguments.size(), CL_INVALID_ARG_INDEX);
  const std::string& options = kernel->program->binary->source.options();
  Require(options.find("-cl-kernel-arg-info") != std::string::npos,
          CL_KERNEL_ARG_INFO_NOT_AVAILABLE);
  reply.From(clGetKernelArgInfo, kernel->function->real.get(), index, name);
}

void GetWorkGroupInfo(const Valid<Kernel>& kernel, cl_device_id device,
                      cl_kernel_work_group_info name, Reply reply) {
  if (device != nullptr) RequireDevice(device);
  const KernelFunction& function = *kernel->function;
  switch (name) {
    case CL_KERNEL_WORK_GROUP_SIZE:
      return reply(size_t{function.groups.size});
    case CL_KERNEL_LOCAL_MEM_SIZE:
      return reply(cl_ulong{kernel->LocalMemory()});
    case CL_KERNEL_COMPILE_WORK_GROUP_SIZE:
    case CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE:
    case CL_KERNEL_PRIVATE_MEM_SIZE:
      return reply.From(clGetKernelWorkGroupInfo, function.real.get(), function.member, name);
    default:
      throw Refusal(CL_INVALID_VALUE);
  }
}

}  // namespace

KernelFunction::KernelFunction(const clutil::Program& program, const std::string& name)
    : kernel(program.GetKernel(name)) {
  const detail::CompiledKernel& compiled =
      *detail::Internals::Of(kernel)->variants().front().compiled;
  for (size_t i = 0; i < compiled.program().devices().size(); ++i) {
    if (compiled.signature(i) == nullptr) continue;
    const clutil::DeviceInfo& device = compiled.program().devices()[i].info();
    detail::Binary& binary = *compiled.program().usual()[i].binary;
    groups.size = std::min(groups.size, binary.EntryFor(name).max_group_size);
    for (size_t d = 0; d < 3; ++d)
      groups.extent[d] = std::min(groups.extent[d], device.max_group_extent[d]);
    if (real) continue;
    signature = compiled.signature(i);
    member = device.id;
    real = detail::Create("create a kernel", clCreateKernel, binary.program().get(), name.c_str());
  }
}

Kernel::Kernel(std::shared_ptr<Program> owner, std::shared_ptr<const KernelFunction> own)
    : program(std::move(owner)),
      function(std::move(own)),
      arguments(function->signature->parameters.size()) {
  ++program->kernels;
}

uint64_t Kernel::LocalMemory() const {
  uint64_t bytes = function->signature->local_bytes;
  for (const Argument& argument : arguments) {
    if (const auto* local = std::get_if<LocalBytes>(&argument))
      bytes = detail::SaturatedSum(bytes, local->count);
  }
  return bytes;
}

void InstallKernels(cl_icd_dispatch& table) {
  table.clCreateKernel = Entry<CreateKernel>();
  table.clCreateKernelsInProgram = Entry<CreateKernelsInProgram>();
  table.clSetKernelArg = Entry<SetKernelArg>();
  table.clGetKernelInfo = Entry<GetKernelInfo>();
  table.clGetKernelArgInfo = Entry<GetKernelArgInfo>();
  table.clGetKernelWorkGroupInfo = Entry<GetWorkGroupInfo>();
  table.clRetainKernel = Entry<RetainObject<Kernel>>();
  table.clReleaseKernel = Entry<ReleaseObject<Kernel>>();
}

}  // namespace virtual_device
