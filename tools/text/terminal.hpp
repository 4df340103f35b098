#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "report/readable.hpp"

namespace clutil::tools {

using detail::Printable;

std::string PercentText(double share);

/// Aligned columns of printable text.
class Table {
 public:
  using Row = std::vector<std::string>;

  /// `alignments` has a '<' or a '>' for each column. A row may leave out its last cells.
  Table(std::string_view alignments, const Row& headings);

  void Add(const Row& row);
  std::string Text(std::string_view indent = "") const;

 private:
  std::string alignments_;
  std::vector<Row> rows_;
};

/// A line of standard error that is rewritten and finally erased. Silent unless on a terminal.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ProgressLine& operator=(const ProgressLine&) = delete;
  ~ProgressLine() { Show(""); }

  void Show(std::string_view text) const;

 private:
  bool visible_;
};

}  // namespace clutil::tools
