#include "footprint/arithmetic.hpp"

#include <bit>

namespace clutil::detail::footprint {
namespace {

// A quotient with so few values gets a path for each. That makes a periodic border two short
// ranges.
constexpr Wide kMostQuotientCases = 3;

// Forks until the quotient has one value, unless there are too many paths.
std::optional<Wide> QuotientByCases(Path& path, const Linear& dividend, Wide divisor) {
  const Interval values = FloorQuotient(path.Bounds(dividend), divisor);
  if (values.width() >= kMostQuotientCases) return std::nullopt;
  for (Wide value = values.high; value > values.low; --value) {
    const std::optional<bool> reaches = path.IsNonNegative(dividend - value * divisor);
    if (!reaches) return std::nullopt;
    if (*reaches) return value;
  }
  return values.low;
}

// (x / a + c) / b is (x + c * a) / (a * b). With one variable for both spellings, a row, column and
// plane that were taken from one id add up to it again.
Linear QuotientVariable(Path& path, const Linear& dividend, Wide divisor) {
  const auto& [coefficient, variable] = dividend.terms().front();
  const Path::Quotient* const inner = path.FindQuotient(variable);
  if (dividend.terms().size() > 1 || coefficient != 1 || inner == nullptr ||
      inner->divisor * divisor > kLargestCoefficient) {
    return Linear::Of(path.DefineQuotient(dividend, divisor));
  }
  const Variable outer = path.DefineQuotient(inner->dividend + dividend.constant() * inner->divisor,
                                             inner->divisor * divisor);
  const Linear remainder = dividend - Linear::Of(outer, divisor);
  path.points().Require(remainder, outer);
  path.points().Require(Linear(divisor - 1) - remainder, outer);
  return Linear::Of(outer);
}

// The bits from `low` up to `high`, shifted down.
Linear BitField(Path& path, const Linear& pattern, int low, int high, int bits) {
  Linear field = FloorDivide(path, pattern, PowerOfTwo(low));
  if (high == bits) return field;
  const Wide modulus = PowerOfTwo(high - low);
  field = field - FloorDivide(path, field, modulus) * modulus;
  const std::optional<bool> set = modulus == 2 ? path.IsNonNegative(field - 1) : std::nullopt;
  return set ? Linear(*set ? 1 : 0) : field;
}

// Whether all bits that one may have are below all that the other may, as in `(y << 4) | x`.
bool LiesBelow(const Path& path, const Linear& low, const Linear& high) {
  const Wide common = CommonDivisor(high.CommonFactor(), high.constant());
  return Interval{0, (common & -common) - 1}.Contains(path.Bounds(low));
}

}  // namespace

Linear AnyPattern(Path& path, int bits, const Linear& source, Cause otherwise) {
  return path.Approximate(ValuesOf(bits, true), path.CauseOf(source, otherwise));
}

// Unsigned numbers wrap by definition, as `i - 1 < n` relies on. Signed overflow is undefined, and
// compilers differ in what they make of it.
Linear Interpret(Path& path, const Linear& pattern, int bits, bool is_signed) {
  const Interval values = ValuesOf(bits, is_signed);
  if (values.Contains(path.points().BoundsOnBox(pattern))) return pattern;
  const Interval bounds = path.Bounds(pattern);
  const Wide first = (bounds.low - values.low) >> bits;
  const Wide last = (bounds.high - values.low) >> bits;
  Linear number = pattern - last * PowerOfTwo(bits);
  if (first == last) return number;
  if (!is_signed && bounds.width() < PowerOfTwo(bits - 1)) {
    if (const std::optional<bool> above = path.IsNonNegative(number))
      return *above ? number : number + PowerOfTwo(bits);
  }
  return path.Approximate(values, path.CauseOf(pattern, kOverflow));
}

Linear Product(Path& path, const Linear& a, const Linear& b, int bits) {
  const Linear x = path.points().Simplified(a).Modulo(bits);
  const Linear y = path.points().Simplified(b).Modulo(bits);
  if (x.is_constant()) return y * x.constant();
  if (y.is_constant()) return x * y.constant();
  const Interval first = path.Bounds(x);
  const Interval second = path.Bounds(y);
  const Interval values = ValuesOf(bits, true);
  const Cause cause = path.CauseOf(x, path.CauseOf(y, kNotLinear));
  if (!values.Contains(first) || !values.Contains(second)) return path.Approximate(values, cause);
  const Interval product = Hull(first * second.low, first * second.high);
  return path.Approximate(
      product.width() < values.width() && ValuesOf(65, true).Contains(product) ? product : values,
      cause);
}

Linear BitwiseAnd(Path& path, const Linear& a, const Linear& b, int bits) {
  if (a.is_constant() && !b.is_constant()) return BitwiseAnd(path, b, a, bits);
  if (a.is_constant()) return a.constant() & b.constant();
  if (LiesBelow(path, a, b) || LiesBelow(path, b, a)) return 0;
  if (b.is_constant()) {
    const auto mask = static_cast<uint64_t>(b.constant() & (PowerOfTwo(bits) - 1));
    if (mask == 0) return 0;
    const int low = std::countr_zero(mask);
    const int high = low + std::countr_one(mask >> low);
    if (high == 64 - std::countl_zero(mask) &&
        PowerOfTwo(high == bits ? low : high) <= kLargestCoefficient) {
      return BitField(path, a, low, high, bits) * PowerOfTwo(low);
    }
  }
  const Interval values = ValuesOf(bits, false);
  Wide most = values.high;
  for (const Interval bounds : {path.Bounds(a), path.Bounds(b)}) {
    if (values.Contains(bounds)) most = std::min(most, bounds.high);
  }
  return path.Approximate({0, most}, path.CauseOf(a, path.CauseOf(b, kNotLinear)));
}

Linear Either(Path& path, const Linear& a, const Linear& b, int bits) {
  const Interval both = Hull(path.Bounds(a), path.Bounds(b));
  const Interval apart = Hull({0, 0}, path.Bounds(b - a));
  const Cause cause = path.CauseOf(a, path.CauseOf(b, kNotLinear));
  if (std::min(both.width(), apart.width()) >= PowerOfTwo(bits))
    return path.Approximate(ValuesOf(bits, true), cause);
  if (apart.width() < both.width()) return a + path.Approximate(apart, cause);
  return path.Approximate({0, both.width()}, cause) + both.low;
}

Linear FloorDivide(Path& path, const Linear& dividend, Wide divisor) {
  const Linear simple = path.points().Simplified(dividend);
  Linear whole = FloorQuotient(simple.constant(), divisor);
  for (const auto& [coefficient, variable] : simple.terms()) {
    if (coefficient % divisor == 0) whole = whole + Linear::Of(variable, coefficient / divisor);
  }
  Linear rest = simple - whole * divisor;
  if (rest.is_constant()) return whole;
  const Wide common = CommonDivisor(rest.CommonFactor(), divisor);
  rest = rest.DividedBy(common);
  divisor /= common;
  if (const std::optional<Wide> value = QuotientByCases(path, rest, divisor)) return whole + *value;

  const Interval values = FloorQuotient(path.Bounds(rest), divisor);
  if (!ValuesOf(65, true).Contains(values)) return AnyPattern(path, 64, rest);
  if (divisor > kLargestCoefficient)
    return whole + path.Approximate(values, path.CauseOf(rest, kNotLinear));
  return whole + QuotientVariable(path, rest, divisor);
}

Division Divide(Path& path, const Linear& dividend, const Linear& divisor, int bits) {
  const Interval by = path.Bounds(divisor);
  const Linear both = dividend + divisor;
  if (by.low <= 0 && by.high >= 0)
    return {AnyPattern(path, bits, both), AnyPattern(path, bits, both)};
  const bool constant =
      by.width() == 0 && (Magnitude(by.low) <= kLargestCoefficient || dividend.is_constant());
  if (const std::optional<bool> positive = constant ? path.IsNonNegative(dividend) : std::nullopt) {
    const Wide sign = *positive ? 1 : -1;
    const Linear times = FloorDivide(path, dividend * sign, Magnitude(by.low)) * sign;
    return {times * (by.low > 0 ? 1 : -1), dividend - times * Magnitude(by.low)};
  }
  const Interval values = Hull({0, 0}, path.Bounds(dividend));
  const Wide most = std::max(-by.low, by.high) - 1;
  const Cause cause = path.CauseOf(both, kNotLinear);
  return {path.Approximate(values * (by.low > 0 ? 1 : -1), cause),
          path.Approximate({std::max(values.low, -most), std::min(values.high, most)}, cause)};
}

}  // namespace clutil::detail::footprint
