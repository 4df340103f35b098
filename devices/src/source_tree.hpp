#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "clutil/devices/source.hpp"
#include "devices/scan.hpp"

namespace clutil::detail {

/// Removes the next word from build options. It may hold blanks between double quotes.
std::string_view TakeWord(std::string_view& rest);

/// A program's text, options and every file that it may include, as they were when it was read.
class SourceTree {
 public:
  using Path = std::filesystem::path;
  using Files = std::map<Path, std::string>;

  /// The folder that embedded files pretend to be in.
  static constexpr std::string_view kEmbeddedRoot = "/clutil-embedded";

  /// The `known` files take the place of whatever the disk has at their paths.
  static SourceTree OfText(std::string_view text, const BuildOptions& options,
                           const Files& known = {});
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
  /// Whether a compiler must be given copies of its files.
  bool embedded() const { return embedded_; }
  /// The options without their `-I`s, which have joined `include_dirs`.
  const std::string& options() const { return options_; }
  const std::vector<Path>& include_dirs() const { return include_dirs_; }

  /// Whether a driver which looks in the working folder first would get an include wrong.
  bool shadowed() const { return shadowed_; }
  /// By including file, or an empty path for `text`: such includes, and those by a full path, with
  /// their quotes or brackets, and the files that they mean. No search would find a copy of those.
  const std::map<Path, std::map<std::string, Path>>& unsought() const { return unsought_; }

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
  /// Whether the text or the options may define or undefine a macro of this name.
  bool MayDefine(std::string_view name) const;
  /// Whether it may include files that were not read.
  bool open_ended() const { return scan_.open_ended; }
  /// The names through which a compiler's own macros could change what the program means.
  Scan::Words NamesOpenToCompiler() const;
  /// Why two compilers that agree on those may still see different programs; empty if they cannot.
  std::string WhyCompilersMayDiffer() const;

 private:
  explicit SourceTree(const BuildOptions& options);

  void ExtractIncludeDirs();
  void Add(const Path& file, std::string text);
  bool Find(const Path& file);
  void Follow(std::string_view text, const Path& file);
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
  Scan scan_;  // of all texts together, without their includes
  Scan::Words defined_by_options_;
  std::map<Path, std::map<std::string, Path>> unsought_;
  bool shadowed_ = false;
  std::string digest_;
  bool closed_ = true;
};

}  // namespace clutil::detail
