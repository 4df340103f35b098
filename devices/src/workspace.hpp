#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "devices/files.hpp"
#include "devices/source_tree.hpp"

namespace clutil::detail {

/// Puts a source's files, as they were when read, where any compiler can name them.
class Workspace {
 public:
  explicit Workspace(const SourceTree& source);

  /// Whether `IncludeFolders` is the same every time.
  static bool HasLastingFolders(const SourceTree& source);

  /// The program between two pieces of generated code. Messages name the user's files and lines,
  /// and the user's macros do not reach the generated code.
  std::string Text(std::string_view before, std::string_view after);
  /// For `-I`. They need no quotes.
  std::vector<std::string> IncludeFolders();
  /// A private folder, which ends with this object.
  const std::filesystem::path& Scratch();
  /// Replaces the paths that the compiler was given with those that the user knows.
  std::string Translate(std::string log) const;

 private:
  std::string Redirected(std::string text, const std::filesystem::path& file);
  std::string HeaderName(const std::filesystem::path& file);
  std::filesystem::path Locate(const std::filesystem::path& path);
  std::filesystem::path Link(const std::filesystem::path& folder);

  const SourceTree& source_;
  bool copied_;
  std::optional<TemporaryFolder> scratch_;
  std::vector<std::pair<std::string, std::string>> aliases_;
};

}  // namespace clutil::detail
