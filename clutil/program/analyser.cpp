#include "program/analyser.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <optional>

#include "clutil/devices/error.hpp"
#include "devices/compiler.hpp"
#include "devices/subprocess.hpp"
#include "devices/workspace.hpp"

namespace clutil::detail {
namespace {

// The user's options, without those that change only the code that is made. Drivers have many such
// that clang lacks. Any other is passed on, and fails the analysis if clang does not know it.
std::vector<std::string> MeaningfulOptions(std::string_view rest) {
  std::vector<std::string> options;
  for (std::string_view word = TakeWord(rest); !word.empty(); word = TakeWord(rest)) {
    const auto starts = [&](auto... prefixes) { return (word.starts_with(prefixes) || ...); };
    if (starts("-cl-", "-O", "-g", "-w", "-W") &&
        !starts("-cl-std", "-cl-single-precision-constant", "-Wp,"))
      continue;
    std::erase(options.emplace_back(word), '"');
  }
  return options;
}

// Throws `Error` with what went wrong.
std::string RunStep(const Analyser& analyser, const Workspace& workspace, Subprocess step) {
  const std::string name = step.command.front();
  step.time_limit = analyser.time_limit;
  step.memory_limit = analyser.memory_limit;
  SubprocessResult result = RunSubprocess(std::move(step));
  if (result.problem.empty()) return std::move(result.output);
  const std::string said = workspace.Translate(std::string(FirstErrorLine(result.output)));
  throw Error(fmt::format("{} {}{}{}", name, result.problem, said.empty() ? "" : ": ", said));
}

std::string RunBoth(const Analyser& analyser, const SourceTree& source, const std::string& prelude,
                    uint32_t address_bits) {
  Workspace workspace(source);
  // Alone in its folder, where clang looks for includes too.
  const std::filesystem::path text = workspace.Scratch() / "text" / "clutil_program.cl";
  const std::string bitcode = workspace.Scratch() / "program.bc";
  WriteFile(text, workspace.Text(prelude, {}));
  std::vector<std::string> command{analyser.clang,
                                   "-c",
                                   "-emit-llvm",
                                   "-target",
                                   address_bits == 32 ? "spir" : "spir64",
                                   "-O0",
                                   "-gline-tables-only",
                                   "-w",
                                   "-fgnu89-inline",
                                   "-fno-discard-value-names",
                                   "-fintegrated-cc1",
                                   "-fno-crash-diagnostics",
                                   "-nostdlibinc",
                                   "-o",
                                   bitcode,
                                   text,
                                   "-cl-std=CL1.2"};
  const size_t standard = command.size() - 1;
  for (std::string& option : MeaningfulOptions(source.options()))
    command.push_back(std::move(option));
  for (const std::string& folder : workspace.IncludeFolders()) command.push_back("-I" + folder);
  try {
    RunStep(analyser, workspace, {command});
  } catch (const Error& error) {
    // Some drivers take a later OpenCL C than 1.2 without being asked.
    if (std::string_view(error.what()).find("error: ") == std::string_view::npos) throw;
    command[standard] = "-cl-std=CL2.0";
    RunStep(analyser, workspace, {command});
  }
  return RunStep(analyser, workspace, {{"clutil-analyser", bitcode}, analyser.helper});
}

}  // namespace

ProgramSummary Analyser::Summarise(const SourceTree& source, const std::string& prelude,
                                   uint32_t address_bits, const ProgramCache& cache) const {
  const auto failure = [](std::string_view cause) {
    return ProgramSummary{.failure = fmt::format("the kernel was not analysed: {}", cause)};
  };
  if (!why_none.empty()) return failure(why_none);
  if (const std::string why = source.WhyCompilersMayDiffer(); !why.empty()) return failure(why);
  const std::string key =
      fmt::format("summary\n{}\n{}\n{}\n{}\n{}", std::hash<std::string_view>{}(helper), clang,
                  address_bits, source.digest(), prelude);
  try {
    const std::optional<std::string> stored = source.closed() ? cache.LoadBytes(key) : std::nullopt;
    const std::string bytes = stored ? *stored : RunBoth(*this, source, prelude, address_bits);
    auto kernels = footprint::DecodeSummaries(bytes);
    if (!kernels) return failure("clutil-analyser gave no summary");
    if (!stored && source.closed() && !source.Outdated())
      cache.StoreBytes(key, bytes, "summary of " + source.name());
    return {std::move(*kernels)};
  } catch (const Error& error) {
    return failure(error.what());
  }
}

}  // namespace clutil::detail
