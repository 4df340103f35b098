#include "devices/source_tree.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <set>
#include <utility>

#include "clutil/devices/error.hpp"
#include "devices/digest.hpp"
#include "devices/files.hpp"

namespace clutil::detail {
namespace {

namespace fs = std::filesystem;

// Far more than a compiler gets through in minutes; more is a wrong file.
constexpr uint64_t kMostBytes = 64 << 20;
constexpr size_t kMostFiles = 10000;

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::array<std::string_view, 6> kSameEverywhere = {
    "defined", "__attribute__", "__FILE__", "__LINE__", "__COUNTER__", "__VA_ARGS__"};
constexpr std::string_view kBlanks = " \t\r\n";

fs::path Resolve(const fs::path& folder) {
  std::error_code error;
  const fs::path absolute = fs::absolute(folder.empty() ? "." : folder, error);
  const fs::path resolved = fs::weakly_canonical(absolute, error);
  return error ? absolute.lexically_normal() : resolved;
}

// One spelling per file. Its own name stays, as includes are sought beside a link, not its target.
fs::path Identify(const fs::path& file) { return Resolve(file.parent_path()) / file.filename(); }

void CheckSize(uint64_t bytes, size_t files) {
  if (bytes > kMostBytes || files > kMostFiles) {
    throw Error(fmt::format("a program and its includes may have at most {} bytes and {} files",
                            kMostBytes, kMostFiles));
  }
}

}  // namespace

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

SourceTree::SourceTree(const BuildOptions& options) : options_(options.options) {
  CheckSize(options_.size(), options.include_dirs.size());
  for (const Path& folder : options.include_dirs) include_dirs_.push_back(Resolve(folder));
  ExtractIncludeDirs();
}

SourceTree SourceTree::OfText(std::string_view text, const BuildOptions& options,
                              const Files& known) {
  CheckSize(text.size(), 0);
  SourceTree tree(options);
  tree.name_ = "<source>";
  text = text.substr(0, text.find('\0'));  // where a driver stops reading
  tree.text_ = text.substr(text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0);
  for (const auto& [file, contents] : known) {
    if (!file.is_absolute() || !file.has_filename() || file != file.lexically_normal())
      throw Error(fmt::format("\"{}\" is no full path of a file", file.string()));
    tree.Add(file, contents);
  }
  tree.embedded_ = tree.Outdated();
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
      scan_.open_ended |= word.starts_with("-i");  // -include, -isystem and their kin
      options_.append(word) += ' ';
      if (!word.starts_with("-D")) continue;
      const std::string_view definition = word == "-D" ? TakeWord(rest) : word.substr(2);
      if (word == "-D") options_.append(definition) += ' ';
      defined_by_options_.emplace(definition.substr(0, definition.find_first_of("=(")));
      std::string line = fmt::format("#define {}", definition);
      std::erase(line, '"');
      Follow(line, {});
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
void SourceTree::Follow(std::string_view text, const Path& file) {
  Scan scan = ScanText(text);
  scan_.identifiers.merge(scan.identifiers);
  scan_.tested.merge(scan.tested);
  for (auto& [name, words] : scan.macros) scan_.macros[name].merge(words);
  scan_.open_ended |= scan.open_ended;
  for (const std::string& name : scan.includes) {
    std::vector<Path> found;
    const auto seek = [&](const Path& folder) {
      if (Find(folder / name)) found.push_back(Identify(folder / name));
    };
    if (!file.empty()) seek(file.parent_path());
    const size_t beside = found.size();  // where only quotes look
    std::ranges::for_each(include_dirs_, seek);
    if (Path(name).is_absolute() && Find(name)) {
      unsought_[file]['<' + name + '>'] = unsought_[file]['"' + name + '"'] = Identify(name);
      continue;
    }
    if (Find(name)) {  // in the working folder, which some drivers search first and some never
      if (found.empty()) seek(include_dirs_.emplace_back(Resolve(".")));
      if (found.size() > beside && found[beside] != Identify(name)) {
        shadowed_ = true;
        unsought_[file]['<' + name + '>'] = found[beside];
        if (beside == 0) unsought_[file]['"' + name + '"'] = found[beside];
      }
    }
    if (found.empty()) closed_ = false;
  }
}

void SourceTree::Complete() {
  Follow(options_, {});
  Follow(text_, {});
  if (!main_files_.empty()) reached_ = main_files_;
  for (size_t i = 0; i < reached_.size(); ++i) {  // NOLINT(modernize-loop-convert): it grows
    const Path file = reached_[i];
    Follow(files_.at(file), file);
  }
  if (scan_.open_ended) closed_ = false;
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
  const auto next = scan_.identifiers.lower_bound(prefix);
  return next != scan_.identifiers.end() && next->starts_with(prefix);
}

bool SourceTree::MayDefine(std::string_view name) const {
  return scan_.open_ended || scan_.macros.contains(name);
}

// Any name may be tested. Elsewhere only a reserved one can be a macro that OpenCL does not define.
Scan::Words SourceTree::NamesOpenToCompiler() const {
  Scan::Words names = scan_.tested;
  for (std::vector<std::string> pending(names.begin(), names.end()); !pending.empty();) {
    const auto macro = scan_.macros.find(pending.back());
    pending.pop_back();
    if (macro == scan_.macros.end()) continue;
    for (const std::string& word : macro->second) {
      if (names.insert(word).second) pending.push_back(word);
    }
  }
  for (const std::string& name : scan_.identifiers) {
    if (name.starts_with("__") && name.ends_with("__")) names.insert(name);
  }
  std::erase_if(names, [&](const std::string& name) {
    return defined_by_options_.contains(name) || std::ranges::count(kSameEverywhere, name) > 0;
  });
  return names;
}

std::string SourceTree::WhyCompilersMayDiffer() const {
  if (scan_.open_ended) return "what it includes, or the date, is known only to the driver";
  if (NamesOpenToCompiler().contains(Scan::kPastes))
    return "an #if uses a macro that pastes tokens";
  return {};
}

}  // namespace clutil::detail
