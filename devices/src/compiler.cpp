#include "devices/compiler.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/trim.hpp>
#include <locale>
#include <random>

#include "devices/calls.hpp"
#include "devices/workspace.hpp"

namespace clutil::detail {
namespace {

// Some drivers keep a cache of their own that looks at the text they are given and no further.
std::string Stamp(const SourceTree& source) {
  return fmt::format("// {} {}", source.digest(), source.closed() ? 0U : std::random_device{}());
}

}  // namespace

std::string_view FirstErrorLine(std::string_view log) {
  const size_t error = log.find("error");
  if (error != std::string_view::npos) log.remove_prefix(log.rfind('\n', error) + 1);
  return log.substr(0, log.find('\n'));
}

Handle<cl_program> Compile(const Device& device, const SourceTree& source,
                           const Additions& additions) {
  Workspace workspace(source);
  std::string options = source.options() + additions.options;
  for (const std::string& folder : workspace.IncludeFolders()) options += " -I" + folder;
  const std::string text = Stamp(source) + '\n' + workspace.Text(additions.before, additions.after);

  const char* characters = text.c_str();
  const size_t length = text.size();
  auto program = Create("create a program", clCreateProgramWithSource, device.context(), 1U,
                        &characters, &length);
  cl_device_id id = device.id();
  const cl_int status =
      additions.link ? clBuildProgram(program.get(), 1, &id, options.c_str(), nullptr, nullptr)
                     : clCompileProgram(program.get(), 1, &id, options.c_str(), 0, nullptr, nullptr,
                                        nullptr, nullptr);
  if (status == CL_SUCCESS) return program;
  const bool bad_options =
      status == CL_INVALID_BUILD_OPTIONS || status == CL_INVALID_COMPILER_OPTIONS;
  if (!bad_options && status != CL_BUILD_PROGRAM_FAILURE && status != CL_COMPILE_PROGRAM_FAILURE)
    throw BuildError(StatusName(status), status);  // and there may be no log to ask for

  std::string log = QueryText(clGetProgramBuildInfo, program.get(), id, CL_PROGRAM_BUILD_LOG);
  boost::trim(log, std::locale::classic());
  if (bad_options) {
    log = fmt::format("invalid build options \"{}\". {}", source.options(), log);
  }
  throw BuildError(log.empty() ? StatusName(status) : workspace.Translate(log), status);
}

}  // namespace clutil::detail
