#include "devices/scan.hpp"

#include <algorithm>
#include <array>

namespace clutil::detail {
namespace {

constexpr std::array<std::string_view, 7> kOpenEndedWords = {
    "__DATE__",           "__TIME__",     "__TIMESTAMP__", "__has_include",
    "__has_include_next", "include_next", "__has_embed"};
// The trigraphs for '#' and '\', which this scanner does not follow.
constexpr std::array<std::string_view, 2> kTrigraphs = {"?\?=", "?\?/"};

bool IsWordCharacter(char c) {
  return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

// Ends every line with '\n' and joins those that end in a backslash, as compilers do first.
std::string JoinLines(std::string_view text) {
  std::string joined;
  joined.reserve(text.size());
  while (!text.empty()) {
    const std::string_view line = text.substr(0, text.find_first_of("\r\n"));
    text.remove_prefix(line.size());
    text.remove_prefix(text.starts_with("\r\n") ? 2 : std::min<size_t>(1, text.size()));
    const size_t last = line.find_last_not_of(" \t");
    if (last != std::string_view::npos && line[last] == '\\') {
      joined += line.substr(0, last);
    } else {
      joined.append(line) += '\n';
    }
  }
  return joined;
}

class Tokens {
 public:
  explicit Tokens(std::string_view text) : rest_(text) {}

  /// The next word, literal or single character; empty at the end.
  std::string_view Next() {
    SkipBlanks();
    if (rest_.empty()) return {};
    if (rest_.starts_with("%:")) return Take(2);
    if (rest_[0] == '"' || rest_[0] == '\'') return Take(LiteralLength());
    const auto word = std::ranges::find_if_not(rest_, IsWordCharacter) - rest_.begin();
    return Take(std::max<size_t>(1, static_cast<size_t>(word)));
  }

  /// The name in "…" or <…>, where neither escapes nor comments apply; empty if there is none.
  std::string_view HeaderName() {
    SkipBlanks();
    if (!rest_.starts_with('"') && !rest_.starts_with('<')) return {};
    const size_t end = rest_.find_first_of(rest_[0] == '"' ? "\"\n" : ">\n", 1);
    if (end == std::string_view::npos || rest_[end] == '\n') return {};
    return Take(end + 1).substr(1, end - 1);
  }

 private:
  std::string_view Take(size_t length) {
    const std::string_view taken = rest_.substr(0, length);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  void SkipBlanks() {
    for (;;) {
      Take(rest_.find_first_not_of(" \t\f\v"));
      if (rest_.starts_with("//")) Take(rest_.find('\n'));
      if (!rest_.starts_with("/*")) return;
      Take(rest_.find("*/", 2));
      Take(2);
    }
  }

  // An unclosed quote, as in `#error don't`, ends with its line.
  size_t LiteralLength() const {
    size_t i = 1;
    while (i < rest_.size() && rest_[i] != rest_[0] && rest_[i] != '\n') {
      i += rest_[i] == '\\' ? 2 : 1;
    }
    return i + 1;
  }

  std::string_view rest_;
};

}  // namespace

Scan ScanText(std::string_view text) {
  Scan scan;
  const std::string joined = JoinLines(text);
  Tokens tokens(joined);
  bool directive = false;
  Scan::Words* line = nullptr;  // takes the words up to the end of this one
  for (std::string_view token = tokens.Next(); !token.empty(); token = tokens.Next()) {
    const bool hash = token == "#" || token == "%:";
    if (directive && (token == "include" || token == "import" || token == "embed")) {
      const std::string_view name = tokens.HeaderName();
      if (name.empty()) scan.open_ended = true;
      if (!name.empty()) scan.includes.emplace_back(name);
    } else if (directive && (token == "define" || token == "undef")) {
      line = &scan.macros[*scan.identifiers.emplace(tokens.Next()).first];
    } else if (directive && (token.starts_with("if") || token.starts_with("elif"))) {
      line = &scan.tested;
    } else if (IsWordCharacter(token[0])) {
      if (!scan.identifiers.contains(token)) scan.identifiers.emplace(token);
      if (line != nullptr && (token[0] < '0' || token[0] > '9')) line->emplace(token);
      if (Tokens ahead = tokens;
          line != nullptr && Scan::IsFeatureTest(token) && ahead.Next() == "(") {
        const std::string_view operand = ahead.Next();
        if (ahead.Next() == ")")
          line->insert(std::string(token).append("(").append(operand).append(")"));
      }
    } else if (hash && line != nullptr) {
      line->emplace(Scan::kPastes);
    }
    directive = hash && line == nullptr;
    if (token.ends_with('\n')) line = nullptr;
  }
  for (std::string_view word : kOpenEndedWords) scan.open_ended |= scan.identifiers.contains(word);
  for (std::string_view trigraph : kTrigraphs) {
    scan.open_ended |= text.find(trigraph) != std::string_view::npos;
  }
  return scan;
}

}  // namespace clutil::detail
