#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "stream/spelling.hpp"

namespace clutil::detail::stream {

/// Generated source, indented for people to read.
class Listing {
 public:
  /// A line that ends with a brace opens a block, and one that begins with a brace ends it.
  template <class... Values>
  void Line(fmt::format_string<Values...> format, Values&&... values) {
    const std::string line = fmt::format(format, std::forward<Values>(values)...);
    if (line.starts_with('}')) --depth_;
    Append(std::string(line.empty() || line.starts_with('#') ? 0 : 2 * depth_, ' ') + line + '\n');
    if (line.ends_with('{')) ++depth_;
  }

  /// The user's source, after which compiler messages count the listing's own lines again.
  void Quote(std::string_view source, std::string_view file) {
    Append(Located(source, file));
    Append("\n");  // in case it ends with a backslash
    Line("#line {} \"generated\"", lines_ + 2);
  }

  void Append(std::string_view text) {
    text_ += text;
    lines_ += static_cast<size_t>(std::ranges::count(text, '\n'));
  }

  const std::string& text() const { return text_; }

 private:
  std::string text_;
  size_t lines_ = 0;
  size_t depth_ = 0;
};

}  // namespace clutil::detail::stream
