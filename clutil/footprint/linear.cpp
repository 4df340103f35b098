#include "footprint/linear.hpp"

#include <algorithm>

namespace clutil::detail::footprint {

Linear Linear::Of(Variable variable, Wide coefficient) {
  Linear linear;
  if (coefficient != 0) linear.terms_.push_back({coefficient, variable});
  return linear;
}

Wide Linear::CoefficientOf(Variable variable) const {
  const auto term = std::ranges::find(terms(), variable, &Term::variable);
  return term == terms().end() ? 0 : term->coefficient;
}

Wide Linear::CommonFactor() const {
  Wide factor = 0;
  for (const Term& term : terms_) factor = CommonDivisor(term.coefficient, factor);
  return factor;
}

bool Linear::IsSmall() const {
  return terms_.size() <= kMostTerms && std::ranges::all_of(terms(), [](const Term& term) {
           return Magnitude(term.coefficient) <= kLargestCoefficient;
         });
}

Linear Linear::Plus(const Linear& other, Wide factor) const {
  Linear sum(constant_ + other.constant_ * factor);
  auto ours = terms_.begin();
  for (Term term : other.terms_) {
    while (ours != terms_.end() && ours->variable < term.variable) sum.terms_.push_back(*ours++);
    term.coefficient *= factor;
    if (ours != terms_.end() && ours->variable == term.variable)
      term.coefficient += ours++->coefficient;
    if (term.coefficient != 0) sum.terms_.push_back(term);
  }
  while (ours != terms_.end()) sum.terms_.push_back(*ours++);
  return sum;
}

Linear Linear::Without(Variable variable) const {
  return Plus(Of(variable), -CoefficientOf(variable));
}

Linear Linear::DividedBy(Wide divisor) const {
  Linear quotient = *this;
  quotient.constant_ = FloorQuotient(constant_, divisor);
  for (Term& term : quotient.terms_) term.coefficient /= divisor;
  return quotient;
}

Linear Linear::Modulo(int bits) const {
  const Wide half = PowerOfTwo(bits - 1);
  const auto smallest = [&](Wide value) { return ((value + half) & (2 * half - 1)) - half; };
  Linear reduced(smallest(constant_));
  for (const Term& term : terms_) {
    if (const Wide coefficient = smallest(term.coefficient); coefficient != 0)
      reduced.terms_.push_back({coefficient, term.variable});
  }
  return reduced;
}

}  // namespace clutil::detail::footprint
