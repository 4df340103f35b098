#include "footprint/path.hpp"

#include <algorithm>
#include <utility>

namespace clutil::detail::footprint {

void Path::Start(size_t most_paths) {
  answers_.clear();
  forks_left_ = most_paths - 1;
  Restart();
}

bool Path::Next() {
  while (!answers_.empty() && !answers_.back()) answers_.pop_back();
  if (answers_.empty()) return false;
  answers_.back() = false;
  Restart();
  return true;
}

void Path::Restart() {
  points_.Clear();
  causes_.clear();
  quotients_.clear();
  exact_ = true;
  answered_ = 0;
}

std::optional<bool> Path::Fork() {
  if (held_) return std::nullopt;
  if (answered_ == answers_.size()) {
    if (forks_left_ == 0 || points_.empty()) return std::nullopt;
    --forks_left_;
    answers_.push_back(true);
  }
  return answers_[answered_++];
}

bool Path::HoldForks(bool hold) { return std::exchange(held_, hold); }

Variable Path::Enumerate(Interval values) {
  causes_.push_back(kNoSite);
  return points_.AddVariable(values);
}

Linear Path::Approximate(Interval values, Cause cause) {
  Loosen();
  causes_.push_back(cause);
  return Linear::Of(points_.AddVariable(values));
}

Variable Path::DefineQuotient(const Linear& dividend, Wide divisor) {
  for (const Quotient& known : quotients_) {
    if (known.divisor == divisor && known.dividend == dividend) return known.variable;
  }
  const Variable variable = Enumerate(FloorQuotient(Bounds(dividend), divisor));
  causes_.back() = CauseOf(dividend);
  quotients_.push_back({variable, dividend, divisor});
  const Linear remainder = dividend - Linear::Of(variable, divisor);
  points_.Require(remainder, variable);
  points_.Require(Linear(divisor - 1) - remainder, variable);
  return variable;
}

std::optional<bool> Path::IsNonNegative(const Linear& value) {
  const Interval bounds = Bounds(value);
  if (bounds.low >= 0 || bounds.high < 0) return bounds.low >= 0;
  const std::optional<bool> answer = Fork();
  if (answer) Require(*answer ? value : Linear(-1) - value);
  return answer;
}

const Path::Quotient* Path::FindQuotient(Variable variable) const {
  const auto found = std::ranges::find(quotients_, variable, &Quotient::variable);
  return found == quotients_.end() ? nullptr : &*found;
}

Cause Path::CauseOf(const Linear& value, Cause otherwise) const {
  Wide widest = 0;
  for (const auto& [coefficient, variable] : value.terms()) {
    const Wide width = points_.box(variable).width() * Magnitude(coefficient);
    if (causes_[variable] == kNoSite || width <= widest) continue;
    widest = width;
    otherwise = causes_[variable];
  }
  return otherwise;
}

}  // namespace clutil::detail::footprint
