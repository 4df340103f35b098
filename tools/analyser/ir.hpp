#pragma once

// LLVM through its C interface, which stays the same from version to version and compiles quickly.

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "footprint/summary.hpp"

namespace clutil::analyser {

using namespace detail::footprint;  // NOLINT(google-build-using-namespace)

using Value = LLVMValueRef;
using Block = LLVMBasicBlockRef;
using Type = LLVMTypeRef;

/// Nothing can be said of a kernel, for the reason given.
class NotUnderstood : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Of the SPIR target.
enum class AddressSpace { kPrivate, kGlobal, kConstant, kLocal, kGeneric };

/// Of an instruction or a constant expression; nothing for other values.
std::optional<LLVMOpcode> OpcodeOf(Value value);
std::string_view NameOf(Value value);
/// As in "blur.cl:7".
std::string LineOf(Value instruction);
std::vector<Value> InstructionsOf(Block block);

bool IsPointer(Value value);
AddressSpace SpaceOf(Value pointer);
/// A vector's element type, or else the type itself.
Type LaneOf(Type type);
/// The width of an integer, or of those in a vector; otherwise 0.
unsigned IntegerBits(Type type);

}  // namespace clutil::analyser
