#include "devices/src/compiler.hpp"

#include <fmt/core.h>

#include <boost/algorithm/string/replace.hpp>
#include <boost/algorithm/string/trim.hpp>
#include <locale>
#include <optional>
#include <random>
#include <utility>
#include <vector>

#include "devices/src/calls.hpp"
#include "devices/src/files.hpp"

namespace clutil::detail {
namespace {

namespace fs = std::filesystem;

// Puts a source's files where any driver can name them, for the length of one build.
class Workspace {
 public:
  explicit Workspace(const SourceTree& source)
      : copied_(source.embedded() || (source.closed() && source.Outdated())) {
    for (const auto& [file, text] : source.files()) {
      if (Locate(file) != file) WriteFile(Locate(file), text);
    }
    if (!scratch_) return;
    aliases_.emplace_back(Locate(SourceTree::kEmbeddedRoot).string() + '/', "");
    aliases_.emplace_back(Scratch() / "files", "");
  }

  std::string IncludeOption(const fs::path& folder) {
    const fs::path located = Locate(folder);
    return fmt::format(" -I{}", (IsPlain(located) ? located : Link(located)).string());
  }

  std::string IncludeLine(const fs::path& file) {
    fs::path located = Locate(file);
    constexpr const char* kUnquotable = "\"\\\r\n?";
    if (located.parent_path().native().find_first_of(kUnquotable) != std::string::npos) {
      located = Link(located.parent_path()) / located.filename();
    }
    return located.native().find('"') == std::string::npos
               ? fmt::format("#include \"{}\"", located.string())
               : fmt::format("#include <{}>", located.string());
  }

  /// Replaces the paths that the compiler was given with those that the user knows.
  std::string Translate(std::string log) const {
    for (const auto& [given, known] : aliases_) boost::replace_all(log, given, known);
    return log;
  }

 private:
  const fs::path& Scratch() {
    if (!scratch_) scratch_.emplace();
    return scratch_->path();
  }

  fs::path Locate(const fs::path& path) {
    return copied_ || SourceTree::IsEmbedded(path) ? Scratch() / "files" / path.relative_path()
                                                   : path;
  }

  fs::path Link(const fs::path& folder) {
    fs::path link = Scratch() / fmt::format("link{}-", aliases_.size());
    std::error_code error;
    fs::create_directory_symlink(folder, link, error);
    if (error) throw Error(fmt::format("cannot link to {}: {}", folder.string(), error.message()));
    aliases_.emplace(aliases_.begin(), link, folder);
    return link;
  }

  bool copied_;
  std::optional<TemporaryFolder> scratch_;
  std::vector<std::pair<std::string, std::string>> aliases_;
};

// Some drivers keep a cache of their own that looks at the text they are given and no further.
std::string Stamp(const SourceTree& source) {
  return fmt::format("// {} {}", source.digest(), source.closed() ? 0U : std::random_device{}());
}

}  // namespace

Handle<cl_program> Compile(const Device& device, const SourceTree& source,
                           const Additions& additions) {
  Workspace workspace(source);
  std::string options = source.options() + additions.options;
  for (const fs::path& dir : source.include_dirs()) options += workspace.IncludeOption(dir);
  std::string main = source.text();
  for (const fs::path& file : source.main_files()) main += workspace.IncludeLine(file) + '\n';
  const std::string text = fmt::format(
      "{}\n#line 1 \"<clutil>\"\n{}\n#line 1 \"<source>\"\n{}\n\n#line 1 \"<clutil>\"\n{}\n",
      Stamp(source), additions.before, main, additions.after);

  const char* characters = text.c_str();
  const size_t length = text.size();
  auto program = Create("create a program", clCreateProgramWithSource, device.context(), 1U,
                        &characters, &length);
  cl_device_id id = device.id();
  const cl_int status = clBuildProgram(program.get(), 1, &id, options.c_str(), nullptr, nullptr);
  if (status == CL_SUCCESS) return program;

  std::string log = QueryText(clGetProgramBuildInfo, program.get(), id, CL_PROGRAM_BUILD_LOG);
  boost::trim(log, std::locale::classic());
  if (status == CL_INVALID_BUILD_OPTIONS) {
    log = fmt::format("invalid build options \"{}\". {}", source.options(), log);
  }
  throw BuildError(log.empty() ? StatusName(status) : workspace.Translate(log), status);
}

}  // namespace clutil::detail
