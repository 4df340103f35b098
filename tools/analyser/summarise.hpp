#pragma once

#include <vector>

#include "analyser/ir.hpp"

namespace clutil::analyser {

/// Inlines and simplifies the module, and gives a summary of each kernel.
std::vector<Summary> Summarise(LLVMModuleRef module);

}  // namespace clutil::analyser
