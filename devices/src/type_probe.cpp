#include "devices/src/type_probe.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "clutil/devices/buffer.hpp"
#include "clutil/devices/queue.hpp"
#include "clutil_device_kernels.hpp"
#include "devices/src/calls.hpp"

namespace clutil::detail {
namespace {

constexpr const char* kKernelName = "clutil_types_probe";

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

TypeProbe::TypeProbe(std::span<const Signature> signatures) {
  for (const Signature& signature : signatures) {
    for (const Parameter& parameter : signature.parameters) {
      if (NeedsProbe(parameter) && std::ranges::count(type_names_, parameter.type_name) == 0) {
        type_names_.push_back(parameter.type_name);
      }
    }
  }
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
  return fmt::format("{}{}__kernel void {}(__global uint* clutil_out) {{\n{}}}\n",
                     kernels::kTypeProbe.text(), typedefs, kKernelName, body);
}

void TypeProbe::Run(cl_program program, const Device& device,
                    std::span<Signature> signatures) const {
  if (type_names_.empty()) return;
  std::vector<Description> found(type_names_.size());
  const auto bytes = std::as_writable_bytes(std::span(found));
  const Buffer buffer(device, bytes.size());
  const Queue queue(device);
  const auto kernel = Create("create the type probe", clCreateKernel, program, kKernelName);
  cl_mem memory = buffer.get();
  const size_t one = 1;
  Check(clSetKernelArg(kernel.get(), 0, sizeof memory, &memory), "set up the type probe");
  Check(clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, nullptr, &one, &one, 0, nullptr,
                               nullptr),
        "run the type probe");
  queue.Read(buffer, bytes);

  for (Signature& signature : signatures) {
    for (Parameter& parameter : signature.parameters) {
      if (!NeedsProbe(parameter)) continue;
      const auto position = std::ranges::find(type_names_, parameter.type_name);
      const Description& type = found[static_cast<size_t>(position - type_names_.begin())];
      parameter.type = {type.size, type.alignment, static_cast<Number>(type.number),
                        type.lane_size};
    }
  }
}

}  // namespace clutil::detail
