#include "text/terminal.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

namespace clutil::tools {

std::string PercentText(double share) { return fmt::format("{:.1f}%", 100 * share); }

Table::Table(std::string_view alignments, const Row& headings) : alignments_(alignments) {
  Add(headings);
}

void Table::Add(const Row& row) {
  std::ranges::transform(row, rows_.emplace_back(alignments_.size()).begin(), Printable);
}

std::string Table::Text(std::string_view indent) const {
  std::vector<size_t> widths(alignments_.size());
  for (const Row& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const Row& row : rows_) {
    text += indent;
    for (size_t i = 0; i < row.size(); ++i) {
      text += alignments_[i] == '<' ? fmt::format("{:<{}}  ", row[i], widths[i])
                                    : fmt::format("{:>{}}  ", row[i], widths[i]);
    }
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

ProgressLine::ProgressLine() : visible_(isatty(STDERR_FILENO) != 0) {}

// A line that wrapped could not be rewritten.
void ProgressLine::Show(std::string_view text) const {
  if (visible_) fmt::print(stderr, "\r\x1b[K{:.79}", Printable(text));
}

}  // namespace clutil::tools
