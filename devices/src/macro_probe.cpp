#include "devices/macro_probe.hpp"

#include <fmt/core.h>

#include <span>

#include "clutil_device_kernels.hpp"
#include "devices/type_probe.hpp"

namespace clutil::detail {

namespace {

// Code that leaves a literal with the name's definition, if it has one. A feature test is redefined
// to give the driver's answers, and to be an error for any other question.
std::string Question(std::string_view name) {
  const std::string_view word = name.substr(0, name.find('('));
  std::string answer = fmt::format(R"("#define {0} " CLUTIL_EXPANDED({0}) "\n")", word);
  if (word != name) {
    const std::string_view operand = name.substr(word.size() + 1, name.size() - word.size() - 2);
    answer = fmt::format("\"#define clutil{}_{}() \"\n#if {}\n\"1\\n\"\n#else\n\"0\\n\"\n#endif",
                         word, operand, name);
  } else if (Scan::IsFeatureTest(word)) {
    answer = fmt::format(R"("#define {0}(x) clutil{0}_##x()\n")", word);
  }
  return fmt::format("#ifdef {}\n{}\n#endif\n", word, answer);
}

}  // namespace

std::string MacroProbe::Source() const {
  if (names_.empty()) return {};
  std::string any = "0";
  std::string lines;
  for (const std::string& name : names_) {
    if (!name.ends_with(')')) any += fmt::format(" || defined({})", name);
    lines += Question(name);
  }
  const std::string_view text = kernels::kMacroProbe.text();
  const size_t gap = text.find("// lines");
  return fmt::format("#if {}\n{}\n{}{}#endif\n", any, text.substr(0, gap), lines, text.substr(gap));
}

std::string MacroProbe::Run(BuiltProgram& built, const Device& device) const {
  constexpr const char* kProbe = "clutil_macros_probe";
  if (std::erase_if(built.signatures, [&](const Signature& one) { return one.name == kProbe; }) ==
      0)
    return AllUndefined();
  std::string definitions(size_t{1} << 16, '\0');  // as in macro_probe.cl
  RunProbe(built.program.get(), kProbe, device, std::as_writable_bytes(std::span(definitions)));
  return AllUndefined() + definitions.substr(0, definitions.find('\0'));
}

std::string MacroProbe::AllUndefined() const {
  std::string directives;
  for (const std::string& name : names_) {
    if (!name.ends_with(')')) directives += fmt::format("#undef {}\n", name);
  }
  return directives;
}

}  // namespace clutil::detail
