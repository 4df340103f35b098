#include "analyser/effects.hpp"

#include <algorithm>
#include <utility>

#include "analyser/built_in.hpp"

namespace clutil::analyser {
namespace {

using Kind = PointerUse::Kind;

class EffectFinder {
 public:
  EffectFinder(Value instruction, Translator& translator, Expressions& expressions)
      : instruction_(instruction), translator_(translator), make_(expressions) {}

  Effects Find() && {
    switch (LLVMGetInstructionOpcode(instruction_)) {
      case LLVMLoad:
        Plain(Operand(0), Kind::kRead, instruction_);
        break;
      case LLVMStore:
        Plain(Operand(1), Kind::kWrite, Operand(0));
        Escape(Operand(0));
        break;
      case LLVMAtomicRMW:
      case LLVMAtomicCmpXchg:
        Atomic(Kind::kUpdate, BytesOf(Operand(1)), /*certain=*/true);
        for (unsigned i = 1; i < Operands(); ++i) Escape(Operand(i));
        break;
      case LLVMCall:
        Call(Callee(instruction_));
        break;
      case LLVMGetElementPtr:
      case LLVMBitCast:
      case LLVMAddrSpaceCast:
      case LLVMFreeze:
      case LLVMPHI:
      case LLVMSelect:
      case LLVMICmp:
        break;
      default:
        for (unsigned i = 0; i < Operands(); ++i) Escape(Operand(i));
    }
    return std::move(effects_);
  }

 private:
  Value Operand(unsigned index) const { return LLVMGetOperand(instruction_, index); }
  unsigned Operands() const {
    return OpcodeOf(instruction_) == LLVMCall
               ? LLVMGetNumArgOperands(instruction_)
               : static_cast<unsigned>(LLVMGetNumOperands(instruction_));
  }
  uint64_t BytesOf(Value value) const {
    return LLVMStoreSizeOfType(translator_.layout(), LLVMTypeOf(value));
  }
  NodeId Bytes(uint64_t count) {
    return make_.Constant(static_cast<int64_t>(count), translator_.pointer_bits());
  }
  // An unsigned operand times so many bytes.
  NodeId Scaled(unsigned operand, uint64_t bytes) {
    const NodeId count = translator_.Integer(Operand(operand));
    return make_.Binary(Op::kMultiply, make_.Resize(count, translator_.pointer_bits(), false),
                        Bytes(bytes));
  }
  // The strictest that a call states for an argument.
  uint32_t StatedAlignment(unsigned operand) const {
    const std::string_view name = "align";
    LLVMAttributeRef stated = LLVMGetCallSiteEnumAttribute(
        instruction_, operand + 1, LLVMGetEnumAttributeKindForName(name.data(), name.size()));
    return stated == nullptr ? 1 : static_cast<uint32_t>(LLVMGetEnumAttributeValue(stated));
  }

  void Escape(Value value) {
    if (IsPointer(value)) effects_.uses.push_back({value, Kind::kEscape});
  }

  void Plain(Value pointer, Kind kind, Value value) {
    const bool shared = LLVMGetVolatile(instruction_) != 0 ||
                        LLVMGetOrdering(instruction_) != LLVMAtomicOrderingNotAtomic;
    effects_.uses.push_back(
        {pointer, kind, Bytes(BytesOf(value)), kFalse, LLVMGetAlignment(instruction_), shared});
  }

  void Atomic(Kind kind, uint64_t bytes, bool certain) {
    effects_.uses.push_back(
        {Operand(0), kind, Bytes(bytes), kFalse, static_cast<uint32_t>(bytes), true, certain});
  }

  // Whatever is known of a function, it may touch all that its pointers lead to.
  void Anything(unsigned first, Kind kind, const Callee& callee, bool synchronises) {
    for (unsigned i = first; i < Operands(); ++i) {
      if (!IsPointer(Operand(i))) continue;
      const NodeId anywhere =
          translator_.Unknown(translator_.pointer_bits(), instruction_,
                              "the array is passed to " + std::string(callee.name));
      effects_.uses.push_back(
          {Operand(i), kind, Bytes(1), anywhere, kAnyAlignment, synchronises, false});
    }
  }

  void Call(const Callee& callee) {
    const std::string_view name = callee.name;
    const auto starts = [&](auto... prefixes) { return (name.starts_with(prefixes) || ...); };
    if (starts("llvm.memcpy", "llvm.memmove", "llvm.memset"))
      return CopyMemory(!starts("llvm.memset"));
    if (starts("llvm.lifetime", "llvm.dbg", "llvm.experimental.noalias") || name == "prefetch")
      return;
    if (name == "printf") {
      effects_.other = "the kernel calls printf";
      return Anything(0, Kind::kRead, callee, false);
    }
    const bool built_in = !callee.parameters.empty();
    if (built_in && starts("vload", "vstore")) return VectorAccess(name);
    if (built_in && starts("atomic_", "atom_") && IsPointer(Operand(0)))
      return AtomicFunction(callee);
    if (built_in && starts("async_work_group_") && name.ends_with("_copy") &&
        callee.PointeeBytes() != 0)
      return AsyncCopy(callee);
    if (built_in && starts("fract", "modf", "sincos", "frexp", "lgamma_r", "remquo"))
      return SecondResult();
    if (!built_in && !starts("llvm.", "__translate_sampler", "__to_"))
      effects_.other =
          name.empty() ? "the kernel has assembly" : "the kernel calls " + std::string(name);
    effects_.opaque = !effects_.other.empty();
    Anything(0, Kind::kUpdate, callee, effects_.opaque);
    for (unsigned i = 0; i < Operands(); ++i) Escape(Operand(i));
  }

  void CopyMemory(bool has_source) {
    const bool is_volatile = LLVMConstIntGetZExtValue(Operand(3)) != 0;
    const NodeId size = Scaled(2, 1);
    effects_.uses.push_back(
        {Operand(0), Kind::kWrite, size, kFalse, StatedAlignment(0), is_volatile});
    if (has_source)
      effects_.uses.push_back(
          {Operand(1), Kind::kRead, size, kFalse, StatedAlignment(1), is_volatile});
  }

  // vloadn(offset, p) and vstoren(data, offset, p), of halves too. Only the aligned ones of those
  // give a vector of three the room of four.
  void VectorAccess(std::string_view name) {
    const bool stores = name.starts_with("vstore");
    Type type = LLVMTypeOf(stores ? Operand(0) : instruction_);
    const uint64_t lanes = type == LaneOf(type) ? 1 : LLVMGetVectorSize(type);
    const uint64_t lane = name.find("_half") != std::string_view::npos
                              ? 2
                              : LLVMStoreSizeOfType(translator_.layout(), LaneOf(type));
    const bool aligned = name.find("a_half") != std::string_view::npos;
    const uint64_t room = lane * (aligned && lanes == 3 ? 4 : lanes);
    effects_.uses.push_back({Operand(stores ? 2 : 1), stores ? Kind::kWrite : Kind::kRead,
                             Bytes(lane * lanes), Scaled(stores ? 1 : 0, room),
                             static_cast<uint32_t>(aligned ? room : lane)});
  }

  // Those of OpenCL 2 that give no value of the object's type take one last, before any orders.
  void AtomicFunction(const Callee& callee) {
    const bool compares = callee.name.starts_with("atomic_compare_exchange");
    const bool stores = callee.name.starts_with("atomic_store") || callee.name == "atomic_init";
    const uint64_t bytes = callee.name.starts_with("atomic_flag") ? 4
                           : compares                             ? BytesOf(Operand(2))
                           : stores                               ? BytesOf(Operand(1))
                                                                  : BytesOf(instruction_);
    const bool loads = callee.name.starts_with("atomic_load");
    Atomic(loads ? Kind::kRead : Kind::kUpdate, bytes,
           !compares && !callee.name.ends_with("cmpxchg"));
    if (LLVMGetFirstUse(instruction_) == nullptr)
      effects_.uses.back().reduction = callee.Reduction();
    if (compares)
      effects_.uses.push_back({Operand(1), Kind::kUpdate, Bytes(bytes), kFalse, 1, false, false});
  }

  // (destination, source, count, [stride of the global side,] event)
  void AsyncCopy(const Callee& callee) {
    const uint64_t element = callee.PointeeBytes();
    const bool strided = callee.name.find("strided") != std::string_view::npos;
    NodeId size = Scaled(2, element);
    if (strided) {
      const NodeId gaps = make_.Binary(Op::kSubtract, Scaled(2, 1), Bytes(1));
      size = make_.Binary(Op::kAdd, make_.Binary(Op::kMultiply, gaps, Scaled(3, element)),
                          Bytes(element));
    }
    for (const unsigned i : {0U, 1U}) {
      effects_.uses.push_back({Operand(i), i == 0 ? Kind::kWrite : Kind::kRead, size, kFalse,
                               static_cast<uint32_t>(element), false, !strided});
    }
  }

  // It has as many lanes as the first, and none is wider.
  void SecondResult() {
    const uint64_t bytes = LLVMABISizeOfType(translator_.layout(), LLVMTypeOf(instruction_));
    const uint64_t lane = LLVMABISizeOfType(translator_.layout(), LaneOf(LLVMTypeOf(instruction_)));
    const uint64_t most = bytes / lane * std::max<uint64_t>(lane, sizeof(int32_t));
    effects_.uses.push_back({Operand(Operands() - 1), Kind::kWrite, Bytes(most), kFalse,
                             static_cast<uint32_t>(most), false, false});
  }

  Value instruction_;
  Translator& translator_;
  Expressions& make_;
  Effects effects_;
};

}  // namespace

Effects EffectsOf(Value instruction, Translator& translator, Expressions& expressions) {
  return EffectFinder(instruction, translator, expressions).Find();
}

}  // namespace clutil::analyser
