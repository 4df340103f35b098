#include "devices/workspace.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "clutil/devices/error.hpp"

namespace clutil::detail {

namespace fs = std::filesystem;

namespace {

// What frees generated code that follows the source from its macros. Code that precedes it uses
// only reserved names, and those of the driver's own header, which the options have reached as
// well.
std::string Undefinitions(std::string_view code, const SourceTree& source) {
  std::string lines;
  for (const std::string& word : ScanText(code).identifiers) {
    if (word.front() > '9' && source.MayDefine(word)) lines += fmt::format("#undef {}\n", word);
  }
  return lines;
}

}  // namespace

Workspace::Workspace(const SourceTree& source)
    : source_(source),
      copied_(source.embedded() || source.shadowed() || (source.closed() && source.Outdated())) {
  for (const auto& [file, text] : source.files()) {
    if (Locate(file) != file) WriteFile(Locate(file), Redirected(text, file));
  }
  if (!scratch_) return;
  aliases_.emplace_back(Locate(SourceTree::kEmbeddedRoot).string() + '/', "");
  aliases_.emplace_back(Scratch() / "files", "");
}

bool Workspace::HasLastingFolders(const SourceTree& source) {
  if (source.shadowed()) return false;
  return std::ranges::all_of(source.include_dirs(), [&](const fs::path& folder) {
    return IsPlain(folder) && !source.embedded() && !SourceTree::IsEmbedded(folder);
  });
}

std::string Workspace::Text(std::string_view before, std::string_view after) {
  std::string main = Redirected(source_.text(), {});
  for (const fs::path& file : source_.main_files()) main += "#include " + HeaderName(file) + '\n';
  return fmt::format(
      "#line 1 \"<clutil>\"\n{}\n#line 1 \"<source>\"\n{}\n\n#line 1 \"<clutil>\"\n{}{}\n", before,
      main, Undefinitions(after, source_), after);
}

std::vector<std::string> Workspace::IncludeFolders() {
  std::vector<std::string> folders;
  for (const fs::path& folder : source_.include_dirs()) {
    const fs::path located = Locate(folder);
    folders.push_back(IsPlain(located) ? located : Link(located));
  }
  // What was not foreseen has not been copied.
  for (const fs::path& folder : source_.include_dirs()) {
    if (copied_ && source_.open_ended() && !SourceTree::IsEmbedded(folder))
      folders.push_back(Link(folder));
  }
  return folders;
}

const fs::path& Workspace::Scratch() {
  if (!scratch_) scratch_.emplace();
  return scratch_->path();
}

std::string Workspace::Translate(std::string log) const {
  for (const auto& [given, known] : aliases_) boost::replace_all(log, given, known);
  return log;
}

std::string Workspace::Redirected(std::string text, const fs::path& file) {
  const auto includes = source_.unsought().find(file);
  if (!copied_ || includes == source_.unsought().end()) return text;
  for (const auto& [spelled, header] : includes->second) {
    const std::string exact = HeaderName(header);
    for (size_t at = 0; (at = text.find(spelled, at)) != std::string::npos; ++at) {
      const size_t word = text.find_last_not_of(" \t", at - 1) + 1;
      if (std::string_view(text).substr(0, word).ends_with("include"))
        text.replace(at, spelled.size(), exact);
    }
  }
  return text;
}

std::string Workspace::HeaderName(const fs::path& file) {
  fs::path located = Locate(file);
  constexpr const char* kUnquotable = "\"\\\r\n?";
  if (located.parent_path().native().find_first_of(kUnquotable) != std::string::npos) {
    located = Link(located.parent_path()) / located.filename();
  }
  return located.native().find('"') == std::string::npos ? fmt::format("\"{}\"", located.string())
                                                         : fmt::format("<{}>", located.string());
}

fs::path Workspace::Locate(const fs::path& path) {
  return copied_ || SourceTree::IsEmbedded(path) ? Scratch() / "files" / path.relative_path()
                                                 : path;
}

fs::path Workspace::Link(const fs::path& folder) {
  fs::path link = Scratch() / fmt::format("link{}-", aliases_.size());
  std::error_code error;
  fs::create_directory_symlink(folder, link, error);
  if (error) throw Error(fmt::format("cannot link to {}: {}", folder.string(), error.message()));
  aliases_.emplace(aliases_.begin(), link, folder);
  return link;
}

}  // namespace clutil::detail
