#include "devices/src/source_tree.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "clutil/devices/error.hpp"
#include "devices/src/digest.hpp"
#include "devices/src/files.hpp"
#include "devices/src/scan.hpp"

namespace clutil::detail {
namespace {

namespace fs = std::filesystem;

// Far more than a compiler gets through in minutes; more is a wrong file.
constexpr uint64_t kMostBytes = 64 << 20;
constexpr size_t kMostFiles = 10000;

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kBlanks = " \t\r\n";

fs::path Resolve(const fs::path& folder) {
  std::error_code error;
  const fs::path absolute = fs::absolute(folder.empty() ? "." : folder, error);
  const fs::path resolved = fs::weakly_canonical(absolute, error);
  return error ? absolute.lexically_normal() : resolved;
}

// One spelling per file. Its own name stays, as includes are sought beside a link, not its target.
fs::path Identify(const fs::path& file) { return Resolve(file.parent_path()) / file.filename(); }

// Removes the next word from `rest`, which may hold blanks between double quotes.
std::string_view TakeWord(std::string_view& rest) {
  rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(kBlanks)));
  size_t length = 0;
  for (bool quoted = false; length < rest.size(); ++length) {
    if (rest[length] == '"') quoted = !quoted;
    if (!quoted && kBlanks.find(rest[length]) != std::string_view::npos) break;
  }
  const std::string_view word = rest.substr(0, length);
  rest.remove_prefix(length);
  return word;
}

void CheckSize(uint64_t bytes, size_t files) {
  if (bytes > kMostBytes || files > kMostFiles) {
    throw Error(fmt::format("a program and its includes may have at most {} bytes and {} files",
                            kMostBytes, kMostFiles));
  }
}

}  // namespace

SourceTree::SourceTree(const BuildOptions& options) : options_(options.options) {
  CheckSize(options_.size(), options.include_dirs.size());
  for (const Path& folder : options.include_dirs) include_dirs_.push_back(Resolve(folder));
  ExtractIncludeDirs();
}

SourceTree SourceTree::OfText(std::string_view text, const BuildOptions& options) {
  CheckSize(text.size(), 0);
  SourceTree tree(options);
  tree.name_ = "<source>";
  tree.text_ = text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  tree.Complete();
  return tree;
}

SourceTree SourceTree::OfFile(const Path& file, const BuildOptions& options) {
  return OfFiles({&file, 1}, {}, options);
}

SourceTree SourceTree::OfFiles(std::span<const Path> files, std::span<const EmbeddedFile> library,
                               const BuildOptions& options) {
  SourceTree tree(options);
  if (!library.empty()) tree.include_dirs_.emplace(tree.include_dirs_.begin(), kEmbeddedRoot);
  for (const EmbeddedFile& file : library)
    tree.Add(Path(kEmbeddedRoot) / file.name, std::string(file.text));
  for (const Path& file : files) {
    tree.name_.append(tree.name_.empty() ? "" : ", ").append(file);
    tree.Add(tree.main_files_.emplace_back(Identify(file)), ReadFile(file, kMostBytes));
  }
  tree.Complete();
  return tree;
}

SourceTree SourceTree::OfEmbedded(const EmbeddedSource& source, const BuildOptions& options) {
  if (source.main >= source.files.size()) throw Error("an EmbeddedSource lacks its main file");
  SourceTree tree(options);
  tree.embedded_ = true;
  tree.name_ = source.files[source.main].name;
  for (const EmbeddedFile& file : source.files) {
    const Path name = Path(file.name).lexically_normal();
    if (!name.has_filename() || name.is_absolute() || *name.begin() == "..") {
      throw Error(fmt::format("embedded file \"{}\" needs a relative name without ..", file.name));
    }
    tree.Add(kEmbeddedRoot / name, std::string(file.text));
  }
  tree.main_files_ = {(kEmbeddedRoot / Path(tree.name_)).lexically_normal()};
  tree.Complete();
  return tree;
}

SourceTree SourceTree::With(std::string_view options) const {
  CheckSize(options.size(), 0);
  SourceTree tree = *this;
  tree.options_ += options;
  tree.ExtractIncludeDirs();
  tree.Complete();
  return tree;
}

void SourceTree::ExtractIncludeDirs() {
  const std::string all = std::exchange(options_, {});
  std::string_view rest = all;
  for (std::string_view word = TakeWord(rest); !word.empty(); word = TakeWord(rest)) {
    if (word.starts_with("-I")) {
      std::string folder(word == "-I" ? TakeWord(rest) : word.substr(2));
      std::erase(folder, '"');
      include_dirs_.push_back(Resolve(folder));
    } else {
      if (word.starts_with("-i")) closed_ = false;  // -include, -isystem and their kin
      options_.append(word) += ' ';
      if (word.starts_with("-D")) Follow(word.substr(2), {});
    }
  }
}

void SourceTree::Add(const Path& file, std::string text) {
  bytes_ += text.size();
  CheckSize(bytes_, files_.size());
  files_.emplace(file, std::move(text));
}

bool SourceTree::Find(const Path& file) {
  const Path identity = Identify(file);
  if (!files_.contains(identity)) {
    std::error_code ignored;
    if (!fs::is_regular_file(identity, ignored)) return false;
    Add(identity, ReadFile(identity, kMostBytes));
  }
  if (std::ranges::count(reached_, identity) == 0) reached_.push_back(identity);
  return true;
}

// Drivers differ in their order of search, so every file that a name could mean is taken.
void SourceTree::Follow(std::string_view text, const Path& folder) {
  Scan scan = ScanText(text);
  identifiers_.merge(scan.identifiers);
  if (scan.open_ended) closed_ = false;
  for (const std::string& name : scan.includes) {
    bool found = !folder.empty() && Find(folder / name);
    for (const Path& dir : include_dirs_) found |= Find(dir / name);
    if (Find(name) && !found) {  // in the working folder, which not every driver searches
      include_dirs_.push_back(Resolve("."));
      found = true;
    }
    if (!found) closed_ = false;
  }
}

void SourceTree::Complete() {
  Follow(options_, {});
  Follow(text_, {});
  if (!main_files_.empty()) reached_ = main_files_;
  for (size_t i = 0; i < reached_.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    const Path file = reached_[i];
    Follow(files_.at(file), file.parent_path());
  }
  std::string all;
  const auto add = [&](std::string_view part) { all += fmt::format("{}:{}", part.size(), part); };
  add(text_);
  add(options_);
  for (const Path& file : main_files_) add(file.native());
  for (const Path& dir : include_dirs_) add(dir.native());
  for (const auto& [file, text] : files_) {
    add(file.native());
    add(text);
  }
  digest_ = Digest(all);
}

std::string SourceTree::DigestOfTexts() const {
  std::multiset<std::string> parts{Digest(text_), Digest(options_)};
  for (const auto& [file, text] : files_) parts.insert(Digest(text));
  return Digest(fmt::to_string(fmt::join(parts, "")));
}

bool SourceTree::Outdated() const {
  try {
    return std::ranges::any_of(files_, [](const Files::value_type& file) {
      return !IsEmbedded(file.first) && ReadFile(file.first, kMostBytes) != file.second;
    });
  } catch (const Error&) {
    return true;
  }
}

bool SourceTree::Mentions(std::string_view prefix) const {
  const auto next = identifiers_.lower_bound(prefix);
  return next != identifiers_.end() && next->starts_with(prefix);
}

}  // namespace clutil::detail
