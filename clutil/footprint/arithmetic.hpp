#pragma once

// Machine arithmetic on linear forms.
//
// A *pattern* of bits is any form that equals it modulo 2^bits, so sums and products need no care
// for overflow. Comparisons, divisions and extensions take the *number* that `Interpret` gives.

#include "footprint/path.hpp"

namespace clutil::detail::footprint {

/// The number that a pattern stands for.
Linear Interpret(Path& path, const Linear& pattern, int bits, bool is_signed);

/// Of two patterns.
Linear Product(Path& path, const Linear& a, const Linear& b, int bits);
Linear BitwiseAnd(Path& path, const Linear& a, const Linear& b, int bits);
/// Either of two patterns.
Linear Either(Path& path, const Linear& a, const Linear& b, int bits);

/// Rounds down. The divisor is positive.
Linear FloorDivide(Path& path, const Linear& dividend, Wide divisor);

struct Division {
  Linear quotient;
  Linear remainder;
};

/// Of two numbers, rounding towards zero.
Division Divide(Path& path, const Linear& dividend, const Linear& divisor, int bits);

/// Any pattern, because of whatever is uncertain in `source`.
Linear AnyPattern(Path& path, int bits, const Linear& source, Cause otherwise = kNotLinear);

}  // namespace clutil::detail::footprint
