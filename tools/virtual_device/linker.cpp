#include "virtual_device/linker.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/algorithm/string/split.hpp>
#include <map>
#include <set>

#include "clutil/devices/error.hpp"

namespace virtual_device {
namespace {

using clutil::Error, clutil::detail::Scan, clutil::detail::ScanText, clutil::detail::SourceTree,
    clutil::detail::TakeWord;

struct SortedOptions {
  std::string definitions;  // as directives
  std::set<std::string> others;
};

SortedOptions SortOptions(std::string_view rest) {
  SortedOptions sorted;
  for (std::string_view word = TakeWord(rest); !word.empty(); word = TakeWord(rest)) {
    if (!word.starts_with("-D")) {
      sorted.others.emplace(word);
      continue;
    }
    std::string definition(word == "-D" ? TakeWord(rest) : word.substr(2));
    std::erase(definition, '"');
    const size_t equals = definition.find('=');
    sorted.definitions +=
        fmt::format("#define {} {}\n", definition.substr(0, equals),
                    equals == std::string::npos ? "1" : definition.substr(equals + 1));
  }
  return sorted;
}

/// A source with its `-D` options as directives.
struct Unit {
  const SourceTree& source;
  std::string text;
};

bool Has(const Unit& unit, const SourceTree::Path& file) {
  return unit.source.files().contains(file);
}

// The lines with which it may give that macro a meaning.
std::vector<std::string> DirectivesOn(const Unit& unit, const std::string& name) {
  std::vector<std::string> lines;
  boost::split(lines, unit.text, [](char c) { return c == '\n'; });
  std::erase_if(lines,
                [&](const std::string& line) { return !ScanText(line).macros.contains(name); });
  return lines;
}

// Throws unless a file of `a` does to `b` what it would if the two were apart.
void RequireHarmless(const Unit& a, const SourceTree::Path& file, const Unit& b, bool shared) {
  const std::string& contents = a.source.files().at(file);
  for (const auto& [path, text] : b.source.files()) {
    if (path.filename() == file.filename() && text != contents && (path == file || !Has(a, path)))
      throw Error(
          fmt::format("the programs include different files named {}", file.filename().string()));
  }
  const auto refuse = [&](const std::string& macro) {
    throw Error(fmt::format("the programs differ on the macro {} of {}", macro, file.string()));
  };
  const Scan scan = ScanText(contents);
  if (Has(b, file)) {
    for (const auto& [name, words] : ScanText(a.text).macros) {
      if (scan.identifiers.contains(name) && DirectivesOn(a, name) != DirectivesOn(b, name))
        refuse(name);
    }
  } else if (shared) {
    for (const auto& [name, words] : scan.macros) {
      if (b.source.Mentions(name)) refuse(name);
    }
  }
}

// With its macros, and those of the files that are its alone, undone at its end.
std::string Enclosed(const Unit& unit, std::span<const Unit> all) {
  auto macros = ScanText(unit.text).macros;
  for (const SourceTree::Files::value_type& file : unit.source.files()) {
    const bool shared =
        std::ranges::count_if(all, [&](const Unit& other) { return Has(other, file.first); }) > 1;
    if (!shared) macros.merge(ScanText(file.second).macros);
    for (const Unit& other : all) {
      if (&other != &unit) RequireHarmless(unit, file.first, other, shared);
    }
  }
  std::string before;
  std::string after;
  for (const auto& [name, words] : macros) {
    before += fmt::format("#pragma push_macro(\"{}\")\n", name);
    after += fmt::format("#pragma pop_macro(\"{}\")\n", name);
  }
  return fmt::format("{}{}\n\n{}", before, unit.text, after);
}

}  // namespace

SourceTree Join(std::span<const SourceTree> sources) {
  if (sources.size() == 1) return sources.front();
  std::vector<Unit> units;
  clutil::BuildOptions options;
  SourceTree::Files files;
  std::map<std::string, size_t> users;
  for (const SourceTree& source : sources) {
    const SortedOptions own = SortOptions(source.options());
    units.push_back({source, own.definitions + "#line 1\n" + source.text()});
    for (const std::string& option : own.others) ++users[option];
    std::ranges::copy(source.include_dirs(), std::back_inserter(options.include_dirs));
    files.insert(source.files().begin(), source.files().end());
  }
  std::string text;
  for (const Unit& unit : units) text += Enclosed(unit, units);
  // What one unit allows its compiler, such as fast mathematics, another may not.
  for (const auto& [option, count] : users) {
    if (count == units.size() || option.starts_with("-cl-std")) {
      options.options += option + ' ';
    } else if (option == "-cl-single-precision-constant") {
      throw Error(fmt::format("{} must be given for all programs or for none", option));
    }
  }
  return SourceTree::OfText(text, options, files);
}

}  // namespace virtual_device
