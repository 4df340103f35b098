#include "scheduler/machine.hpp"

#include "fuzz/fuzz.hpp"
#include "simulator/optimum.hpp"

void Fuzz(std::string_view input) {
  try {
    Require(Optimum(clutil::detail::ReadMachine(input)) > clutil::Seconds::zero());
  } catch (const clutil::detail::BadMachine&) {  // NOLINT(bugprone-empty-catch): refused
  }
}
