#include "devices/signature.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <locale>

#include "devices/calls.hpp"
#include "devices/quirks.hpp"
#include "devices/scan.hpp"

namespace clutil::detail {
namespace {

using Kind = Parameter::Kind;

struct Scalar {
  std::string_view name;
  Number number;
  size_t size;
};

constexpr Scalar kScalars[] = {
    {"char", Number::kSigned, 1},  {"uchar", Number::kUnsigned, 1},
    {"short", Number::kSigned, 2}, {"ushort", Number::kUnsigned, 2},
    {"int", Number::kSigned, 4},   {"uint", Number::kUnsigned, 4},
    {"long", Number::kSigned, 8},  {"ulong", Number::kUnsigned, 8},
    {"half", Number::kFloat, 2},   {"float", Number::kFloat, 4},
    {"double", Number::kFloat, 8},
};

// A vector of three takes the room of four.
constexpr std::pair<std::string_view, size_t> kLanes[] = {{"", 1},  {"2", 2}, {"3", 4},
                                                          {"4", 4}, {"8", 8}, {"16", 16}};

void Classify(Parameter& parameter, cl_uint space, cl_uint access) {
  const auto set = [&](Kind kind, const char* qualifiers) {
    parameter.kind = kind;
    parameter.qualifiers = qualifiers;
  };
  if (parameter.type_name == "sampler_t") return set(Kind::kSampler, "");
  if (access == CL_KERNEL_ARG_ACCESS_READ_ONLY) return set(Kind::kImage, "read_only ");
  if (access == CL_KERNEL_ARG_ACCESS_WRITE_ONLY) return set(Kind::kImage, "write_only ");
  if (access == CL_KERNEL_ARG_ACCESS_READ_WRITE) return set(Kind::kImage, "read_write ");
  if (space == CL_KERNEL_ARG_ADDRESS_CONSTANT) return set(Kind::kConstant, "constant ");
  if (space == CL_KERNEL_ARG_ADDRESS_LOCAL) return set(Kind::kLocal, "local ");
  if (space == CL_KERNEL_ARG_ADDRESS_GLOBAL) {
    set(Kind::kGlobal, parameter.read_only ? "global const " : "global ");
  }
}

// The names of types that a device lacks are free for a program's own.
bool Lacks(const DeviceInfo& device, std::string_view type) {
  return (type.starts_with("double") && !device.Supports("cl_khr_fp64")) ||
         (type.starts_with("half") && type != "half" && !device.Supports("cl_khr_fp16"));
}

bool HasOtherAttributes(cl_kernel kernel) {
  const Scan::Words words =
      ScanText(QueryText(clGetKernelInfo, kernel, CL_KERNEL_ATTRIBUTES)).identifiers;
  return std::ranges::any_of(words, [](const std::string& word) {
    return word.front() > '9' && word != "__attribute__" && word != "reqd_work_group_size" &&
           !word.ends_with("_hint") && !BuiltInType(word);
  });
}

Parameter ReadParameter(cl_kernel kernel, cl_uint index, const DeviceInfo& device) {
  const auto qualifiers = Query<cl_kernel_arg_type_qualifier>(clGetKernelArgInfo, kernel, index,
                                                              CL_KERNEL_ARG_TYPE_QUALIFIER);
  Parameter parameter{
      .name = QueryText(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_NAME),
      .type_name = QueryText(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_TYPE_NAME),
      .read_only = (qualifiers & CL_KERNEL_ARG_TYPE_CONST) != 0,
      .restricted = (qualifiers & CL_KERNEL_ARG_TYPE_RESTRICT) != 0,
  };
  if (parameter.type_name.ends_with('*')) parameter.type_name.pop_back();
  boost::trim(parameter.type_name, std::locale::classic());
  Classify(parameter,
           Query<cl_uint>(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER),
           Query<cl_uint>(clGetKernelArgInfo, kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER));
  parameter.read_only |= parameter.kind == Kind::kConstant || parameter.qualifiers == "read_only ";
  if (!Lacks(device, parameter.type_name))
    parameter.type = BuiltInType(parameter.type_name).value_or(DataType{});
  return parameter;
}

Signature ReadSignature(cl_program program, const std::string& name, const Device& device) {
  const auto kernel = Create("create a kernel", clCreateKernel, program, name.c_str());
  const auto local_bytes = Query<cl_ulong>(clGetKernelWorkGroupInfo, kernel.get(), device.id(),
                                           CL_KERNEL_LOCAL_MEM_SIZE);
  Signature signature{
      .name = name,
      .required_group = Query<std::array<size_t, 3>>(
          clGetKernelWorkGroupInfo, kernel.get(), device.id(), CL_KERNEL_COMPILE_WORK_GROUP_SIZE),
      .local_bytes = local_bytes > QuirksOf(device.info()).idle_local_bytes ? local_bytes : 0,
      .other_attributes = HasOtherAttributes(kernel.get()),
  };
  const auto count = Query<cl_uint>(clGetKernelInfo, kernel.get(), CL_KERNEL_NUM_ARGS);
  for (cl_uint i = 0; i < count; ++i) {
    signature.parameters.push_back(ReadParameter(kernel.get(), i, device.info()));
  }
  return signature;
}

}  // namespace

std::string Parameter::Declaration() const {
  return fmt::format("{}{}{} {}", qualifiers, type_name, is_pointer() ? "*" : "", name);
}

std::vector<Signature> ReadSignatures(cl_program program, const Device& device) {
  std::vector<std::string> names;
  if (Query<size_t>(clGetProgramInfo, program, CL_PROGRAM_NUM_KERNELS) > 0) {
    boost::split(names, QueryText(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES),
                 [](char c) { return c == ';'; });
  }
  std::vector<Signature> signatures;
  for (const std::string& name : names) {
    if (!name.empty()) signatures.push_back(ReadSignature(program, name, device));
  }
  return signatures;
}

std::optional<DataType> BuiltInType(std::string_view name) {
  for (const Scalar& scalar : kScalars) {
    if (!name.starts_with(scalar.name)) continue;
    for (const auto& [suffix, lanes] : kLanes) {
      if (name.substr(scalar.name.size()) != suffix) continue;
      return DataType{scalar.size * lanes, scalar.size * lanes, scalar.number, scalar.size};
    }
  }
  return std::nullopt;
}

}  // namespace clutil::detail
