#include "scheduler/scalars.hpp"

#include <algorithm>

namespace clutil::detail {

bool AreFamiliar(std::span<const int> scalars, std::span<const Magnitudes> known) {
  return std::ranges::equal(scalars, known, [](int scalar, Magnitudes seen) {
    return seen.least - 1 <= scalar && scalar <= seen.most + 1;
  });
}

void NoteScalars(std::span<const int> scalars, bool other_cost, std::vector<Magnitudes>& known) {
  if (other_cost || known.size() != scalars.size()) {
    known.clear();
    for (const int scalar : scalars) known.push_back({scalar, scalar});
  }
  for (size_t i = 0; i < known.size(); ++i)
    known[i] = {std::min(known[i].least, scalars[i]), std::max(known[i].most, scalars[i])};
}

}  // namespace clutil::detail
