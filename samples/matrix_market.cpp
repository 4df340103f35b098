#include "matrix_market.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <fstream>
#include <limits>
#include <numeric>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

namespace samples {
namespace {

constexpr uint64_t kLongestSide = uint64_t{1} << 28;
constexpr uint64_t kMostEntries = uint64_t{1} << 30;
// The format allows 1,024 characters; comments in real files run longer.
constexpr size_t kLongestLine = 65536;

// How compressed files begin, and what unpacks them.
constexpr std::array<std::pair<std::string_view, const char*>, 5> kPackers{
    {{"\x1F\x8B", "gunzip"},
     {"BZh", "bunzip2"},
     {"\3757zXZ", "unxz"},
     {"\x28\xB5\x2F\xFD", "unzstd"},
     {"PK\3\4", "unzip"}}};

// A file's lines as words in lower case, with errors that say where.
class Words {
 public:
  explicit Words(const std::filesystem::path& path) : path_(path), file_(path, std::ios::binary) {
    if (!file_ || std::filesystem::is_directory(path)) {
      throw std::runtime_error("cannot read \"" + path.string() + '"');
    }
  }

  bool NextLine() {
    if (file_.peek() == EOF) return false;
    ++line_;
    file_.getline(text_.data(), kLongestLine);
    if (line_ == 1) RefuseIfCompressed();
    if (!file_) Refuse("the line is too long");
    const std::streamsize length = file_.gcount() - (file_.eof() ? 0 : 1);
    std::transform(text_.begin(), text_.begin() + length, text_.begin(), [](char c) {
      return 'A' <= c && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
    });
    rest_ = {text_.data(), static_cast<size_t>(length)};
    if (line_ == 1 && rest_.starts_with("\xEF\xBB\xBF")) rest_.remove_prefix(3);
    SkipBlanks();
    return true;
  }

  bool NextDataLine() {
    while (NextLine()) {
      if (!rest_.empty() && rest_[0] != '%') return true;
    }
    return false;
  }

  std::string_view Word() {
    const std::string_view word = rest_.substr(0, rest_.find_first_of(kBlanks));
    rest_.remove_prefix(word.size());
    SkipBlanks();
    return word;
  }

  template <class T>
  T Number(const char* what, T least, T most) {
    const std::string_view word = Word();
    std::string digits(word.substr(word.starts_with('+') ? 1 : 0));
    std::ranges::replace(digits, 'd', 'e');  // Fortran's exponent in double precision
    const char* const last = digits.data() + digits.size();
    T value{};
    const auto [end, error] = std::from_chars(digits.data(), last, value);
    if (error == std::errc{} && end == last && value >= least && value <= most) return value;
    const std::string range = std::is_integral_v<T>
                                  ? " from " + std::to_string(least) + " to " + std::to_string(most)
                                  : " that fits a float";
    Refuse(std::string("expected ") + what + range + ", found " + Quoted(word));
  }

  void EndLine() const {
    if (!rest_.empty()) Refuse("expected the end of the line, found " + Quoted(rest_));
  }

  [[noreturn]] void Refuse(const std::string& cause) const {
    throw std::runtime_error(path_.string() + ':' + std::to_string(std::max<size_t>(line_, 1)) +
                             ": " + cause);
  }

  static std::string Quoted(std::string_view word) {
    if (word.empty()) return "nothing";
    constexpr std::string_view kHex = "0123456789abcdef";
    std::string text = "\"";
    for (const char c : word.substr(0, 40)) {
      const size_t byte = static_cast<unsigned char>(c);
      text += ' ' <= c && c <= '~' ? std::string{c}
                                   : std::string{'\\', 'x', kHex[byte / 16], kHex[byte % 16]};
    }
    return text + '"';
  }

 private:
  static constexpr std::string_view kBlanks = " \t\r";

  void RefuseIfCompressed() const {
    for (const auto& [start, unpacker] : kPackers) {
      if (std::string_view(text_.data()).starts_with(start))
        Refuse(std::string("the file is compressed; unpack it with ") + unpacker);
    }
  }

  void SkipBlanks() {
    rest_.remove_prefix(std::min(rest_.size(), rest_.find_first_not_of(kBlanks)));
  }

  std::filesystem::path path_;
  std::ifstream file_;
  std::array<char, kLongestLine> text_{};
  std::string_view rest_;
  size_t line_ = 0;
};

struct Banner {
  bool pattern = false;
  float mirror = 0;  // the factor of each entry's twin across the diagonal, if it has one
};

Banner ReadBanner(Words& words) {
  const auto expect = [&](std::initializer_list<std::string_view> allowed, const char* wanted) {
    const std::string_view word = words.Word();
    if (std::ranges::count(allowed, word) > 0) return word;
    words.Refuse(std::string("expected ") + wanted + ", found " + Words::Quoted(word));
  };
  words.NextLine();
  expect({"%%matrixmarket"}, "%%MatrixMarket");
  expect({"matrix"}, "matrix");
  expect({"coordinate"}, "coordinate, the sparse format");
  const auto field = expect({"real", "integer", "pattern"}, "real, integer or pattern");
  const auto symmetry =
      expect({"general", "symmetric", "skew-symmetric"}, "general, symmetric or skew-symmetric");
  words.EndLine();
  return {field == "pattern", symmetry == "general"     ? 0.0F
                              : symmetry == "symmetric" ? 1.0F
                                                        : -1.0F};
}

struct Entry {
  uint32_t row;
  uint32_t column;
  float value;
};

SparseMatrix Compress(uint64_t rows, uint64_t width, const std::vector<Entry>& entries) {
  SparseMatrix matrix{width, std::vector<uint32_t>(rows + 1), std::vector<uint32_t>(entries.size()),
                      std::vector<float>(entries.size())};
  for (const Entry& entry : entries) ++matrix.starts[entry.row + 1];
  std::partial_sum(matrix.starts.begin(), matrix.starts.end(), matrix.starts.begin());
  std::vector<uint32_t> next = matrix.starts;
  for (const Entry& entry : entries) {
    matrix.columns[next[entry.row]] = entry.column;
    matrix.values[next[entry.row]++] = entry.value;
  }
  return matrix;
}

}  // namespace

SparseMatrix ReadMatrixMarket(const std::filesystem::path& path) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  Words words(path);
  const Banner banner = ReadBanner(words);
  if (!words.NextDataLine()) words.Refuse("the file ends before the line of sizes");
  const auto rows = words.Number<uint64_t>("a number of rows", 0, kLongestSide);
  const auto width = words.Number<uint64_t>("a number of columns", 0, kLongestSide);
  const auto count = words.Number<uint64_t>("a number of entries", 0, kMostEntries);
  words.EndLine();
  if (banner.mirror != 0 && rows != width) words.Refuse("a symmetric matrix must be square");

  std::vector<Entry> entries;
  for (uint64_t i = 0; i < count; ++i) {
    if (!words.NextDataLine()) {
      words.Refuse("the file ends after " + std::to_string(i) + " of " + std::to_string(count) +
                   " entries");
    }
    const auto row = static_cast<uint32_t>(words.Number<uint64_t>("a row", 1, rows) - 1);
    const auto column = static_cast<uint32_t>(words.Number<uint64_t>("a column", 1, width) - 1);
    const auto value =
        static_cast<float>(banner.pattern ? 1 : words.Number("a value", -kLargest, kLargest));
    words.EndLine();
    entries.push_back({row, column, value});
    if (banner.mirror != 0 && row != column)
      entries.push_back({column, row, banner.mirror * value});
  }
  if (words.NextDataLine())
    words.Refuse("there are more than the " + std::to_string(count) + " entries declared");
  return Compress(rows, width, entries);
}

}  // namespace samples
