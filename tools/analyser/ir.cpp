#include "analyser/ir.hpp"

namespace clutil::analyser {

std::optional<LLVMOpcode> OpcodeOf(Value value) {
  if (LLVMIsAInstruction(value) != nullptr) return LLVMGetInstructionOpcode(value);
  if (LLVMIsAConstantExpr(value) != nullptr) return LLVMGetConstOpcode(value);
  return std::nullopt;
}

std::string_view NameOf(Value value) {
  size_t length = 0;
  const char* const name = LLVMGetValueName2(value, &length);
  return {name, length};
}

std::string LineOf(Value instruction) {
  // The passes leave some instructions without a line. They serve those that follow.
  Value located = instruction;
  while (LLVMGetDebugLocLine(located) == 0 && LLVMGetNextInstruction(located) != nullptr)
    located = LLVMGetNextInstruction(located);
  if (LLVMGetDebugLocLine(located) == 0)
    located = LLVMGetBasicBlockParent(LLVMGetInstructionParent(instruction));
  unsigned length = 0;
  const char* const name = LLVMGetDebugLocFilename(located, &length);
  const std::string_view path(name, length);
  return std::string(path.substr(path.rfind('/') + 1)) + ':' +
         std::to_string(LLVMGetDebugLocLine(located));
}

std::vector<Value> InstructionsOf(Block block) {
  std::vector<Value> all;
  for (Value one = LLVMGetFirstInstruction(block); one != nullptr;
       one = LLVMGetNextInstruction(one))
    all.push_back(one);
  return all;
}

bool IsPointer(Value value) { return LLVMGetTypeKind(LLVMTypeOf(value)) == LLVMPointerTypeKind; }

AddressSpace SpaceOf(Value pointer) {
  return static_cast<AddressSpace>(LLVMGetPointerAddressSpace(LLVMTypeOf(pointer)));
}

Type LaneOf(Type type) {
  return LLVMGetTypeKind(type) == LLVMVectorTypeKind ? LLVMGetElementType(type) : type;
}

unsigned IntegerBits(Type type) {
  Type lane = LaneOf(type);
  return LLVMGetTypeKind(lane) == LLVMIntegerTypeKind ? LLVMGetIntTypeWidth(lane) : 0;
}

}  // namespace clutil::analyser
