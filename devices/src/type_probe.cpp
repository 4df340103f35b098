#include "devices/type_probe.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "clutil/devices/buffer.hpp"
#include "clutil/devices/queue.hpp"
#include "clutil_device_kernels.hpp"
#include "devices/calls.hpp"

namespace clutil::detail {
namespace {

struct Description {
  cl_uint size, alignment, number, lane_size;
};

// Drivers spell a pointer to an array as "__global float[4]*".
std::string Spelling(std::string_view type_name) {
  for (std::string_view space : {"__global ", "__constant ", "__local "}) {
    if (type_name.starts_with(space)) type_name.remove_prefix(space.size());
  }
  return std::string(type_name);
}

bool NeedsProbe(const Parameter& parameter) {
  return parameter.type.size == 0 && parameter.type_name != "void" &&
         parameter.kind != Parameter::Kind::kImage && parameter.kind != Parameter::Kind::kSampler;
}

}  // namespace

void RunProbe(cl_program program, const char* name, const Device& device,
              std::span<std::byte> out) {
  const Buffer buffer(device, out.size());
  const Queue queue(device);
  const auto kernel = Create("create a probe", clCreateKernel, program, name);
  cl_mem memory = buffer.get();
  const size_t one = 1;
  Check(clSetKernelArg(kernel.get(), 0, sizeof memory, &memory), "set up a probe");
  Check(clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, nullptr, &one, &one, 0, nullptr,
                               nullptr),
        "run a probe");
  queue.Read(buffer, out);
}

std::vector<std::string> TypeProbe::UnknownTypes(std::span<const Signature> signatures) {
  std::vector<std::string> names;
  for (const Signature& signature : signatures) {
    for (const Parameter& parameter : signature.parameters) {
      if (NeedsProbe(parameter) && std::ranges::count(names, parameter.type_name) == 0)
        names.push_back(parameter.type_name);
    }
  }
  return names;
}

std::string TypeProbe::Source() const {
  if (type_names_.empty()) return {};
  std::string typedefs;
  std::string body;
  for (size_t i = 0; i < type_names_.size(); ++i) {
    const std::string spelling = Spelling(type_names_[i]);
    const size_t bounds = std::min(spelling.find('['), spelling.size());
    typedefs += fmt::format("typedef {} clutil_type{}{};\n", spelling.substr(0, bounds), i,
                            spelling.substr(bounds));
    body += fmt::format("  CLUTIL_DESCRIBE(clutil_out + {}, clutil_type{})\n", 4 * i, i);
  }
  return fmt::format(
      "#define CLUTIL_HAS_DOUBLE {:d}\n{}{}__kernel void {}(__global uint* clutil_out) {{\n{}}}\n",
      device_.info().Supports("cl_khr_fp64"), kernels::kTypeProbe.text(), typedefs, kKernelName,
      body);
}

void TypeProbe::Run(cl_program program, std::span<Signature> signatures) const {
  if (type_names_.empty()) return;
  std::vector<Description> found(type_names_.size());
  RunProbe(program, kKernelName, device_, std::as_writable_bytes(std::span(found)));

  for (Signature& signature : signatures) {
    for (Parameter& parameter : signature.parameters) {
      const auto position = std::ranges::find(type_names_, parameter.type_name);
      if (position == type_names_.end()) continue;
      const Description& type = found[static_cast<size_t>(position - type_names_.begin())];
      parameter.type = {type.size, type.alignment, static_cast<Number>(type.number),
                        type.lane_size};
    }
  }
}

}  // namespace clutil::detail
