#include "stream/spelling.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <vector>

#include "report/readable.hpp"

namespace clutil::detail::stream {
namespace {

template <class T>
T Load(std::string_view bytes) {
  T value{};
  bytes.copy(reinterpret_cast<char*>(&value), sizeof value);
  return value;
}

template <class Float>
std::string FloatLiteral(Float value, std::string_view suffix) {
  if (std::isnan(value)) return "(0.0f / 0.0f)";  // PoCL's NAN is no constant
  if (std::isinf(value)) return value > 0 ? "(1.0f / 0.0f)" : "(-1.0f / 0.0f)";
  // fmt's hexadecimal form has the C locale's decimal point.
  std::array<char, 32> digits{};
  char* const end = std::to_chars(digits.data(), digits.data() + digits.size(), std::abs(value),
                                  std::chars_format::hex)
                        .ptr;
  return fmt::format("{}0x{}{}", std::signbit(value) ? "-" : "",
                     std::string_view(digits.data(), end), suffix);
}

template <class Signed>
std::string IntegerLiteral(std::string_view bytes, Number number) {
  if (number == Number::kUnsigned)
    return fmt::format("{}u", uint64_t{Load<std::make_unsigned_t<Signed>>(bytes)});
  const int64_t value{Load<Signed>(bytes)};
  return value == INT64_MIN ? fmt::format("({} - 1)", value + 1) : fmt::to_string(value);
}

std::string LaneLiteral(std::string_view bytes, Number number) {
  if (number == Number::kFloat) {
    return bytes.size() == sizeof(float) ? FloatLiteral(Load<float>(bytes), "f")
                                         : FloatLiteral(Load<double>(bytes), "");
  }
  constexpr std::array kBySize{IntegerLiteral<int8_t>, IntegerLiteral<int16_t>,
                               IntegerLiteral<int32_t>, IntegerLiteral<int64_t>};
  return kBySize.at(static_cast<size_t>(std::countr_zero(bytes.size())))(bytes, number);
}

template <class Spell>
std::string List(std::string_view bytes, size_t each, const Spell& spell) {
  std::vector<std::string> values;
  for (size_t at = 0; at < bytes.size(); at += each)
    values.push_back(spell(bytes.substr(at, each)));
  return fmt::to_string(fmt::join(values, ", "));
}

std::string Literal(std::string_view bytes, const DataType& type) {
  const auto lane = [&](std::string_view part) { return LaneLiteral(part, type.number); };
  return fmt::format("({})({})", TypeAlias(type), List(bytes, type.lane_size, lane));
}

}  // namespace

std::string TypeName(const DataType& type) {
  constexpr std::array kIntegers{"char", "short", "int", "long"};
  std::string name = kIntegers.at(static_cast<size_t>(std::countr_zero(type.lane_size)));
  if (type.number == Number::kUnsigned) name = fmt::format("u{}", name);
  if (type.number == Number::kFloat) name = type.lane_size == sizeof(float) ? "float" : "double";
  return type.size == type.lane_size ? name : name + std::to_string(type.size / type.lane_size);
}

std::string TypeAlias(const DataType& type) { return "clutil_" + TypeName(type); }

std::string Initialiser(const FilterVariable& variable) {
  const auto item = [&](std::string_view bytes) { return Literal(bytes, variable.type); };
  if (!variable.is_array) return item(variable.bytes);
  return fmt::format("{{{}}}", List(variable.bytes, variable.type.size, item));
}

std::string Identifier(std::string_view name) {
  const auto digit = [](char c) { return '0' <= c && c <= '9'; };
  const auto letter = [](char c) { return ('a' <= c && c <= 'z') || ('A' <= c && c <= 'Z'); };
  std::string text(name);
  std::ranges::replace_if(
      text, [&](char c) { return !digit(c) && !letter(c); }, '_');
  return text.empty() || digit(text.front()) ? fmt::format("_{}", text) : text;
}

std::string Located(std::string_view source, std::string_view file) {
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  if (source.starts_with(kByteOrderMark)) source.remove_prefix(kByteOrderMark.size());
  std::string name = Printable(file);
  // A question mark could begin a trigraph for a backslash.
  std::ranges::replace_if(
      name, [](char c) { return c == '"' || c == '\\' || c == '?'; }, '_');
  return fmt::format("#line 1 \"{}\"\n{}\n", name, source);
}

}  // namespace clutil::detail::stream
