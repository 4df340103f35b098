#include "command/files.hpp"

#include <fmt/format.h>

#include <set>

#include "clutil/devices/error.hpp"
#include "devices/files.hpp"

namespace clutil::tools {
namespace {

namespace fs = std::filesystem;

fs::path Installed(const char* from_command) {
  return fs::weakly_canonical(fs::read_symlink("/proc/self/exe").parent_path() / from_command);
}

fs::path FindMachine(const std::string& name) {
  if (fs::exists(name) && !fs::is_directory(name)) return name;
  std::set<std::string> examples;
  std::error_code ignored;
  for (const fs::path& example : fs::directory_iterator(Installed(CLUTIL_MACHINES), ignored)) {
    if (example.stem() == name) return example;
    examples.insert(example.stem());
  }
  throw Error(fmt::format("there is no machine file \"{}\"; the examples are {}", name,
                          fmt::join(examples, ", ")));
}

}  // namespace

fs::path EmulatorPath() { return Installed(CLUTIL_EMULATOR); }

fs::path VirtualDevicePath() { return Installed(CLUTIL_VIRTUAL_DEVICE); }

MachineFile OpenMachine(const std::string& name) {
  const fs::path path = FindMachine(name);
  try {
    return {fs::absolute(path),
            detail::ReadMachine(detail::ReadFile(path, detail::kMostMachineBytes))};
  } catch (const detail::BadMachine& error) {
    throw Error(fmt::format("cannot read the machine \"{}\": {}", path.string(), error.what()));
  }
}

void WriteResult(const fs::path& path, std::string_view bytes, const fs::path& input) {
  const auto refuse = [&](std::string_view cause) {
    throw Error(fmt::format("cannot write \"{}\": {}", path.string(), cause));
  };
  std::error_code ignored;
  if (fs::equivalent(path, input, ignored)) refuse("it is the input");
  if (fs::exists(path) && !fs::is_regular_file(path)) refuse("it is not a regular file");
  detail::WriteFile(fs::weakly_canonical(fs::absolute(path)), bytes);
}

}  // namespace clutil::tools
