#include "program/analyser.hpp"

#ifdef CLUTIL_ANALYSER_FILE
asm(".pushsection .rodata\n"
    "clutil_analyser_begin: .incbin \"" CLUTIL_ANALYSER_FILE
    "\"\n"
    "clutil_analyser_end:\n"
    ".popsection");

// NOLINTBEGIN(readability-identifier-naming): the labels above
extern "C" [[gnu::visibility("hidden")]] const char clutil_analyser_begin[];
extern "C" [[gnu::visibility("hidden")]] const char clutil_analyser_end[];
// NOLINTEND(readability-identifier-naming)
#endif

namespace clutil::detail {

Analyser Analyser::BuiltIn() {
#ifdef CLUTIL_ANALYSER_FILE
  return {.clang = CLUTIL_CLANG, .helper = {clutil_analyser_begin, clutil_analyser_end}};
#else
  return None("clutil was built without LLVM");
#endif
}

}  // namespace clutil::detail
