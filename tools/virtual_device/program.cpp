#include "virtual_device/program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/trim.hpp>
#include <cstring>
#include <functional>
#include <span>

#include "api/internals.hpp"
#include "devices/calls.hpp"
#include "devices/compiler.hpp"
#include "devices/process.hpp"
#include "program/compiled_program.hpp"
#include "virtual_device/device.hpp"
#include "virtual_device/linker.hpp"
#include "virtual_device/machine.hpp"

namespace virtual_device {
namespace {

using detail::SourceTree;
using Listener = void (*)(cl_program, void*);

constexpr std::string_view kLinkerOptions[] = {
    "-create-library",      "-enable-link-options", "-cl-denorms-are-zero",
    "-cl-no-signed-zeros",  "-cl-no-signed-zeroes", "-cl-unsafe-math-optimizations",
    "-cl-finite-math-only", "-cl-fast-relaxed-math"};

/// The statuses with which one of the three ways to build fails.
struct Failures {
  cl_int of_program;
  cl_int of_options;
};

std::shared_ptr<Program> NewProgram(std::shared_ptr<Context> context) {
  auto program = std::make_shared<Program>();
  program->context = std::move(context);
  return program;
}

SourceTree AsMembersSeeIt(const SourceTree& source) {
  std::string prelude = Machine::Get().prelude();
  if (source.Mentions("__OPENCL_VERSION__"))
    prelude += "#undef __OPENCL_VERSION__\n#define __OPENCL_VERSION__ 120\n";
  if (prelude.empty()) return source;
  return SourceTree::OfText(prelude + "#line 1\n" + source.text(),
                            {source.options(), source.include_dirs()}, source.files());
}

void MakeExecutable(Program& program, SourceTree source) {
  const clutil::Runtime& runtime = Machine::Get().runtime();
  const auto built = detail::BuildFor(*detail::Internals::Of(runtime), AsMembersSeeIt(source));
  program.executable = detail::Internals::MakeProgram(runtime, built);
  program.binary = {CL_PROGRAM_BINARY_TYPE_EXECUTABLE, std::move(source)};
  for (size_t i = 0; i < built->usual().size(); ++i) {
    const detail::CompiledProgram::Outcome& outcome = built->usual()[i];
    const clutil::Device& member = runtime.devices()[i];
    std::string log =
        outcome.failure
            ? fmt::format("{} is left out:\n{}", member.info().name, outcome.failure->what())
            : detail::QueryText(clGetProgramBuildInfo, outcome.binary->program().get(), member.id(),
                                CL_PROGRAM_BUILD_LOG);
    boost::trim(log, std::locale::classic());
    if (!log.empty() && program.log.find(log) == std::string::npos) program.log += log + '\n';
  }
}

// Returns the status of the call. `steps` throws `Error` with the log.
cl_int Attempt(Program& program, const char* options, Failures failures,
               const std::function<void()>& steps) {
  const detail::LibraryCall call;
  const std::scoped_lock lock(program.mutex);
  Require(program.kernels == 0, CL_INVALID_OPERATION);
  program.functions.clear();
  program.executable.reset();
  if (program.source) program.binary.reset();
  program.options = options != nullptr ? options : "";
  program.log.clear();
  program.status = CL_BUILD_ERROR;
  try {
    steps();
  } catch (const clutil::Error& error) {
    program.log = error.what();
    const bool options_failed =
        error.status() == CL_INVALID_BUILD_OPTIONS || error.status() == CL_INVALID_COMPILER_OPTIONS;
    return options_failed ? failures.of_options : failures.of_program;
  }
  program.status = CL_BUILD_SUCCESS;
  return CL_SUCCESS;
}

void RequireBuildArguments(cl_uint count, const cl_device_id* devices, Listener listener,
                           void* data) {
  Require(listener != nullptr || data == nullptr, CL_INVALID_VALUE);
  RequireDevices(count, devices);
}

cl_program CreateWithSource(const Valid<Context>& context, cl_uint count, const char** parts,
                            const size_t* lengths) {
  Require(count > 0 && parts != nullptr, CL_INVALID_VALUE);
  const std::shared_ptr<Program> program = NewProgram(context);
  program->source.emplace();
  for (cl_uint i = 0; i < count; ++i) {
    Require(parts[i] != nullptr, CL_INVALID_VALUE);
    const bool counted = lengths != nullptr && lengths[i] > 0;
    program->source->append(parts[i], strnlen(parts[i], counted ? lengths[i] : PTRDIFF_MAX));
  }
  return program->Publish();
}

cl_program CreateWithBinary(const Valid<Context>& context, cl_uint count,
                            const cl_device_id* devices, const size_t* lengths,
                            const unsigned char** binaries, cl_int* statuses) {
  Require(count > 0 && lengths != nullptr && binaries != nullptr, CL_INVALID_VALUE);
  RequireDevices(count, devices);
  const std::shared_ptr<Program> program = NewProgram(context);
  const bool given = lengths[0] > 0 && binaries[0] != nullptr;
  if (given)
    program->binary =
        ProgramBinary::Decode({reinterpret_cast<const char*>(binaries[0]), lengths[0]});
  const cl_int status = program->binary ? CL_SUCCESS : given ? CL_INVALID_BINARY : CL_INVALID_VALUE;
  if (statuses != nullptr) std::fill_n(statuses, count, status);
  Require(status == CL_SUCCESS, status);
  return program->Publish();
}

cl_program CreateWithBuiltInKernels(const Valid<Context>& /*context*/, cl_uint count,
                                    const cl_device_id* devices, const char* /*names*/) {
  RequireDevices(count, devices);
  throw Refusal(CL_INVALID_VALUE);
}

// A binary has the options that it was made with.
void BuildProgram(const Valid<Program>& program, cl_uint count, const cl_device_id* devices,
                  const char* options, Listener listener, void* data) {
  RequireBuildArguments(count, devices, listener, data);
  const cl_int status =
      Attempt(*program, options, {CL_BUILD_PROGRAM_FAILURE, CL_INVALID_BUILD_OPTIONS}, [&] {
        Require(program->source || program->binary, CL_INVALID_OPERATION);
        MakeExecutable(*program, program->source
                                     ? SourceTree::OfText(*program->source, {program->options})
                                     : program->binary->source);
      });
  if (listener != nullptr) listener(program->handle(), data);
  Require(status == CL_SUCCESS, status);
}

void CompileProgram(const Valid<Program>& program, cl_uint count, const cl_device_id* devices,
                    const char* options, cl_uint header_count, const cl_program* headers,
                    const char** names, Listener listener, void* data) {
  RequireBuildArguments(count, devices, listener, data);
  Require((header_count == 0) == (headers == nullptr) && (header_count == 0) == (names == nullptr),
          CL_INVALID_VALUE);
  Require(program->source.has_value(), CL_INVALID_OPERATION);
  const SourceTree::Path root = SourceTree::kEmbeddedRoot;
  SourceTree::Files files;
  for (cl_uint i = 0; i < header_count; ++i) {
    const Valid<Program> header(headers[i]);
    Require(header->source && names[i] != nullptr, CL_INVALID_VALUE);
    files.emplace((root / names[i]).lexically_normal(), *header->source);
  }
  const cl_int status =
      Attempt(*program, options, {CL_COMPILE_PROGRAM_FAILURE, CL_INVALID_COMPILER_OPTIONS}, [&] {
        clutil::BuildOptions given{program->options};
        if (!files.empty()) given.include_dirs = {root};
        SourceTree source = SourceTree::OfText(*program->source, given, files);
        detail::Compile(Machine::Get().runtime().devices().front(), AsMembersSeeIt(source),
                        {.link = false});
        program->binary = {CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT, std::move(source)};
      });
  if (listener != nullptr) listener(program->handle(), data);
  Require(status == CL_SUCCESS, status);
}

// The other options only allow the linker something.
bool AsksForLibrary(std::string_view rest) {
  bool library = false;
  for (std::string_view word = detail::TakeWord(rest); !word.empty();
       word = detail::TakeWord(rest)) {
    Require(std::ranges::count(kLinkerOptions, word) > 0, CL_INVALID_LINKER_OPTIONS);
    library |= word == "-create-library";
  }
  return library;
}

cl_program LinkProgram(const Valid<Context>& context, cl_uint count, const cl_device_id* devices,
                       const char* options, cl_uint input_count, const cl_program* inputs,
                       Listener listener, void* data) {
  RequireBuildArguments(count, devices, listener, data);
  Require(input_count > 0 && inputs != nullptr, CL_INVALID_VALUE);
  const bool library = AsksForLibrary(options != nullptr ? options : "");
  std::vector<SourceTree> units;
  for (const Valid<Program> input : std::span(inputs, input_count)) {
    const std::scoped_lock lock(input->mutex);
    Require(input->binary && input->binary->type != CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
            CL_INVALID_OPERATION);
    units.push_back(input->binary->source);
  }
  const std::shared_ptr<Program> program = NewProgram(context);
  const cl_int status =
      Attempt(*program, options, {CL_LINK_PROGRAM_FAILURE, CL_INVALID_LINKER_OPTIONS}, [&] {
        if (!library) return MakeExecutable(*program, Join(units));
        program->binary = {CL_PROGRAM_BINARY_TYPE_LIBRARY, Join(units)};
      });
  cl_program handle = program->Publish();
  if (listener != nullptr) listener(handle, data);
  if (status != CL_SUCCESS) throw Refusal(status, handle);  // so that the log can be read
  return handle;
}

void ReplyWithBinary(const Program& program, Reply reply) {
  Require(reply.value == nullptr || reply.capacity >= sizeof(char*), CL_INVALID_VALUE);
  if (reply.size != nullptr) *reply.size = sizeof(char*);
  char* const target = reply.value != nullptr ? *static_cast<char**>(reply.value) : nullptr;
  if (target != nullptr && program.binary) std::ranges::copy(program.binary->Encode(), target);
}

void GetProgramInfo(const Valid<Program>& program, cl_program_info name, Reply reply) {
  const std::scoped_lock lock(program->mutex);
  const auto names = [&] {
    Require(program->executable.has_value(), CL_INVALID_PROGRAM_EXECUTABLE);
    return program->KernelNames();
  };
  switch (name) {
    case CL_PROGRAM_REFERENCE_COUNT:
      return reply(program->references());
    case CL_PROGRAM_CONTEXT:
      return reply(program->context->handle());
    case CL_PROGRAM_NUM_DEVICES:
      return reply(cl_uint{1});
    case CL_PROGRAM_DEVICES:
      return reply(TheDevice());
    case CL_PROGRAM_SOURCE:
      return reply(program->source.value_or(""));
    case CL_PROGRAM_BINARY_SIZES:
      return reply(program->binary ? program->binary->Encode().size() : 0);
    case CL_PROGRAM_BINARIES:
      return ReplyWithBinary(*program, reply);
    case CL_PROGRAM_NUM_KERNELS:
      return reply(names().size());
    case CL_PROGRAM_KERNEL_NAMES:
      return reply(fmt::to_string(fmt::join(names(), ";")));
    default:
      throw Refusal(CL_INVALID_VALUE);
  }
}

void GetBuildInfo(const Valid<Program>& program, cl_device_id device, cl_program_build_info name,
                  Reply reply) {
  RequireDevice(device);
  const std::scoped_lock lock(program->mutex);
  switch (name) {
    case CL_PROGRAM_BUILD_STATUS:
      return reply(program->status);
    case CL_PROGRAM_BUILD_OPTIONS:
      return reply(program->options);
    case CL_PROGRAM_BUILD_LOG:
      return reply(program->log);
    case CL_PROGRAM_BINARY_TYPE:
      return reply(program->binary ? program->binary->type
                                   : cl_program_binary_type{CL_PROGRAM_BINARY_TYPE_NONE});
    default:
      throw Refusal(CL_INVALID_VALUE);
  }
}

}  // namespace

std::vector<std::string> Program::KernelNames() const {
  const detail::CompiledProgram::Outcomes& builds = detail::Internals::Of(*executable)->usual();
  const auto first = std::ranges::find_if(builds, [](const auto& build) { return !build.failure; });
  std::vector<std::string> names;
  for (const detail::Signature& kernel : first->binary->signatures()) names.push_back(kernel.name);
  return names;
}

void InstallPrograms(cl_icd_dispatch& table) {
  table.clCreateProgramWithSource = Entry<CreateWithSource>();
  table.clCreateProgramWithBinary = Entry<CreateWithBinary>();
  table.clCreateProgramWithBuiltInKernels = Entry<CreateWithBuiltInKernels>();
  table.clBuildProgram = Entry<BuildProgram>();
  table.clCompileProgram = Entry<CompileProgram>();
  table.clLinkProgram = Entry<LinkProgram>();
  table.clGetProgramInfo = Entry<GetProgramInfo>();
  table.clGetProgramBuildInfo = Entry<GetBuildInfo>();
  table.clRetainProgram = Entry<RetainObject<Program>>();
  table.clReleaseProgram = Entry<ReleaseObject<Program>>();
}

}  // namespace virtual_device
