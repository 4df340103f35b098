#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "clutil/devices/source.hpp"

namespace clutil::detail {

/// A program's text, options and every file that it may include, as they were when it was read.
class SourceTree {
 public:
  using Path = std::filesystem::path;
  using Files = std::map<Path, std::string>;

  /// The folder that embedded files pretend to be in.
  static constexpr std::string_view kEmbeddedRoot = "/clutil-embedded";

  static SourceTree OfText(std::string_view text, const BuildOptions& options);
  static SourceTree OfFile(const Path& file, const BuildOptions& options);
  static SourceTree OfEmbedded(const EmbeddedSource& source, const BuildOptions& options);
  /// Several files as one program, which may include the files of `library` by their names.
  static SourceTree OfFiles(std::span<const Path> files, std::span<const EmbeddedFile> library,
                            const BuildOptions& options);

  /// The same source with further options.
  SourceTree With(std::string_view options) const;

  static bool IsEmbedded(const Path& path) { return path.native().starts_with(kEmbeddedRoot); }

  /// What messages call it.
  const std::string& name() const { return name_; }
  /// The program itself if `main_files` is empty.
  const std::string& text() const { return text_; }
  const std::vector<Path>& main_files() const { return main_files_; }
  const Files& files() const { return files_; }
  bool embedded() const { return embedded_; }
  /// The options without their `-I`s, which have joined `include_dirs`.
  const std::string& options() const { return options_; }
  const std::vector<Path>& include_dirs() const { return include_dirs_; }

  /// Changes whenever the text, a file or an option does.
  const std::string& digest() const { return digest_; }
  /// The same wherever its files lie.
  std::string DigestOfTexts() const;
  /// Whether a build depends on nothing but what `digest` covers.
  bool closed() const { return closed_; }
  /// Whether a file on disk is gone or differs by now.
  bool Outdated() const;

  /// Whether an identifier that begins so is spelled out anywhere, in any `#if` branch.
  bool Mentions(std::string_view prefix) const;

 private:
  explicit SourceTree(const BuildOptions& options);

  void ExtractIncludeDirs();
  void Add(const Path& file, std::string text);
  bool Find(const Path& file);
  void Follow(std::string_view text, const Path& folder);
  void Complete();

  std::string name_;
  std::string text_;
  std::vector<Path> main_files_;
  Files files_;
  bool embedded_ = false;
  std::string options_;
  std::vector<Path> include_dirs_;
  std::vector<Path> reached_;  // the files that includes lead to, in the order found
  uint64_t bytes_ = 0;
  std::set<std::string, std::less<>> identifiers_;
  std::string digest_;
  bool closed_ = true;
};

}  // namespace clutil::detail
