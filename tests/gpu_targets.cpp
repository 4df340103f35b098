// usage: gpu_targets FILE.cl...
// Compiles each program, with the code that the library adds to it, by clang's back ends for AMD's
// and NVIDIA's GPUs. It is built for the first OpenCL device first, which gives its signatures.

#include <fmt/core.h>

#include <clutil/runtime.hpp>
#include <span>

#include "devices/subprocess.hpp"
#include "devices/workspace.hpp"
#include "program/analyser.hpp"
#include "program/builder.hpp"

namespace {

using namespace clutil::detail;  // NOLINT(google-build-using-namespace)

bool Compiles(const char* file, const clutil::Device& device) {
  const SourceTree source = SourceTree::OfFile(file, {"-DSIDE=16"});  // as the sample matmul does
  const std::string encoding = LoopEncoding(WorkItemUse::All(), {}).options();
  const BuiltProgram built =
      Build({source, WorkItemUse::All(), encoding}, device, ProgramCache({}));
  Workspace workspace(source);
  const std::string text = workspace.Scratch() / "program.cl";
  WriteFile(text, workspace.Text(LoopEncoding::Prelude(source), built.generated));

  const Analyser tools = Analyser::BuiltIn();
  bool all = true;
  for (const auto& [target, option] : {std::pair{"amdgcn-amd-amdhsa", "-mcpu=gfx90a"},
                                       std::pair{"nvptx64-nvidia-nvcl", "-march=sm_80"}}) {
    for (const char* level : {"-O0", "-O2"}) {
      const SubprocessResult result =
          RunSubprocess({{tools.clang, "-S", "-target", target, option, level, "-nogpulib", "-w",
                          "-cl-std=CL1.2", "-DSIDE=16", encoding, "-o", text + ".s", text},
                         {},
                         tools.time_limit,
                         tools.memory_limit});
      fmt::print("{} {} {}: {}\n{}", file, target, level,
                 result.problem.empty() ? "compiles" : result.problem, result.output);
      all &= result.problem.empty();
    }
  }
  return all;
}

}  // namespace

int main(int argc, char** argv) try {
  const clutil::Runtime runtime({.devices = "0"});
  bool all = true;
  for (const char* file : std::span(argv + 1, argv + argc))
    all &= Compiles(file, runtime.devices()[0]);
  return all ? 0 : 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "gpu_targets: {}\n", error.what());
  return 1;
}
