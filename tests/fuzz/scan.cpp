#include "devices/scan.hpp"

#include <string>

#include "fuzz/fuzz.hpp"

void Fuzz(std::string_view input) {
  using clutil::detail::ScanText;
  const clutil::detail::Scan scan = ScanText(input);
  Require(!scan.identifiers.contains(""));
  // What follows a finished line cannot hide it.
  Require(ScanText("#include \"first.h\"\n" + std::string(input)).includes.at(0) == "first.h");
}
