#pragma once

// A scalar argument may set a kernel's work, as a count of iterations does. So a model knows for
// which values it holds.

#include <span>
#include <vector>

namespace clutil::detail {

/// The binary orders of magnitude that one scalar has had at about the same cost.
struct Magnitudes {
  int least = 0;
  int most = 0;

  friend bool operator==(Magnitudes, Magnitudes) = default;
};

/// Whether each scalar is within an order of those that are known.
bool AreFamiliar(std::span<const int> scalars, std::span<const Magnitudes> known);

/// Adds the scalars of a run to those that are known. If it was of `other_cost`, it replaces them.
void NoteScalars(std::span<const int> scalars, bool other_cost, std::vector<Magnitudes>& known);

}  // namespace clutil::detail
