#include "scheduler/src/machine.hpp"

#include "scheduler/src/optimum.hpp"
#include "tests/fuzz/fuzz.hpp"

void Fuzz(std::string_view input) {
  try {
    Require(Optimum(clutil::detail::ReadMachine(input)) > clutil::Seconds::zero());
  } catch (const clutil::detail::BadMachine&) {  // NOLINT(bugprone-empty-catch): refused
  }
}
