#include "analyser/summarise.hpp"

#include <llvm-c/DebugInfo.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Config/llvm-config.h>

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "analyser/effects.hpp"

namespace clutil::analyser {
namespace {

using Kind = PointerUse::Kind;

unsigned AttributeKind(std::string_view name) {
  return LLVMGetEnumAttributeKindForName(name.data(), name.size());
}

std::vector<Value> DefinedFunctions(LLVMModuleRef module) {
  std::vector<Value> all;
  for (Value one = LLVMGetFirstFunction(module); one != nullptr; one = LLVMGetNextFunction(one)) {
    if (LLVMIsDeclaration(one) == 0) all.push_back(one);
  }
  return all;
}

// Each call counts, as a driver may inline them all and keep their variables apart.
uint64_t PrivateBytes(Value function, std::map<Value, uint64_t>& known) {
  if (!known.emplace(function, 0).second) return known[function];
  uint64_t bytes = 0;
  LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(function));
  for (Block block = LLVMGetFirstBasicBlock(function); block != nullptr;
       block = LLVMGetNextBasicBlock(block)) {
    for (Value instruction : InstructionsOf(block)) {
      if (OpcodeOf(instruction) == LLVMAlloca) {
        Type type = LLVMGetAllocatedType(instruction);
        const LLVMTypeKind kind = LLVMGetTypeKind(type);
        if (kind == LLVMArrayTypeKind || kind == LLVMStructTypeKind)
          bytes += LLVMABISizeOfType(layout, type);
      } else if (OpcodeOf(instruction) == LLVMCall) {
        if (Value callee = LLVMIsAFunction(LLVMGetCalledValue(instruction)))
          bytes += PrivateBytes(callee, known);
      }
    }
  }
  return known[function] = std::min<uint64_t>(bytes, UINT32_MAX);
}

// Only what makes indices plain. Real optimisation would hide them, and move accesses.
void Simplify(LLVMModuleRef module) {
  for (Value function : DefinedFunctions(module)) {
    constexpr auto kItself = static_cast<LLVMAttributeIndex>(LLVMAttributeFunctionIndex);
    for (const std::string_view hindrance : {"noinline", "optnone"})
      LLVMRemoveEnumAttributeAtIndex(function, kItself, AttributeKind(hindrance));
    LLVMAddAttributeAtIndex(
        function, kItself,
        LLVMCreateEnumAttribute(LLVMGetModuleContext(module), AttributeKind("alwaysinline"), 0));
  }
  const std::string passes = std::string("function(sroa),always-inline,function(sroa,early-cse,") +
                             (LLVM_VERSION_MAJOR < 19 ? "lowerswitch" : "lower-switch") +
                             ",loop-simplify,lcssa)";
  LLVMErrorRef error =
      LLVMRunPasses(module, passes.c_str(), nullptr, LLVMCreatePassBuilderOptions());
  if (error != nullptr) throw std::runtime_error(LLVMGetErrorMessage(error));
}

// Null if the kernel has none of that name.
Value MetadataOf(Value kernel, std::string_view name) {
  LLVMContextRef context = LLVMGetModuleContext(LLVMGetGlobalParent(kernel));
  const unsigned kind =
      LLVMGetMDKindIDInContext(context, name.data(), static_cast<unsigned>(name.size()));
  size_t count = 0;
  LLVMValueMetadataEntry* const entries = LLVMGlobalCopyAllMetadata(kernel, &count);
  Value found = nullptr;
  for (unsigned i = 0; i < count; ++i) {
    if (LLVMValueMetadataEntriesGetKind(entries, i) == kind)
      found = LLVMMetadataAsValue(context, LLVMValueMetadataEntriesGetMetadata(entries, i));
  }
  LLVMDisposeValueMetadataEntries(entries);
  return found;
}

// Images and samplers are pointers in the IR too.
SummaryParameter DescribeParameter(Value kernel, unsigned index) {
  Value parameter = LLVMGetParam(kernel, index);
  unsigned length = 0;
  const char* const spelling =
      LLVMGetMDString(LLVMGetOperand(MetadataOf(kernel, "kernel_arg_base_type"), index), &length);
  SummaryParameter described{std::string(NameOf(parameter))};
  LLVMAttributeRef by_value =
      LLVMGetEnumAttributeAtIndex(kernel, index + 1, AttributeKind("byval"));
  if (IsPointer(parameter) && by_value == nullptr) {
    described.is_array = std::string_view(spelling, length).ends_with('*') &&
                         SpaceOf(parameter) != AddressSpace::kLocal;
    return described;
  }
  Type type = by_value != nullptr ? LLVMGetTypeAttributeValue(by_value) : LLVMTypeOf(parameter);
  LLVMTargetDataRef layout = LLVMGetModuleDataLayout(LLVMGetGlobalParent(kernel));
  described.bytes = static_cast<uint32_t>(LLVMABISizeOfType(layout, type));
  described.lane_bytes = IntegerBits(type) / 8;
  return described;
}

// Its name, parameters and required group.
Summary Outline(Value kernel) {
  Summary summary{std::string(NameOf(kernel))};
  for (unsigned i = 0; i < LLVMCountParams(kernel); ++i)
    summary.parameters.push_back(DescribeParameter(kernel, i));
  if (Value sizes = MetadataOf(kernel, "reqd_work_group_size")) {
    for (unsigned d = 0; d < 3; ++d)
      summary.required_group[d] = LLVMConstIntGetZExtValue(LLVMGetOperand(sizes, d));
  }
  return summary;
}

class Summariser {
 public:
  Summariser(Value kernel, Summary outline)
      : flow_(kernel), translator_(kernel, flow_, make_), summary_(std::move(outline)) {}

  Summary Run() && {
    for (Block block : flow_.blocks()) {
      if (translator_.Guard(block) == kFalse) continue;
      for (Value instruction : InstructionsOf(block)) Visit(instruction);
    }
    for (const auto& [instruction, use] : unfollowed_) {
      for (const uint32_t parameter : escaped_) AddUnfollowed(instruction, use, parameter);
    }
    for (const Found& found : found_) Export(found);
    summary_.loops.resize(flow_.loops().size());
    for (LoopId loop = 1; loop < flow_.loops().size(); ++loop) ExportLoop(loop);
    make_.Export(kFalse, summary_.nodes);
    summary_.sites = make_.sites();
    return std::move(summary_);
  }

 private:
  // Its `may` is the condition under which it happens.
  struct Found {
    MemoryAccess access;
    bool certain;
  };

  void Visit(Value instruction) {
    const Effects effects = EffectsOf(instruction, translator_, make_);
    if (!effects.other.empty() && summary_.effect == kNoSite)
      summary_.effect = make_.AddSite({LineOf(instruction), effects.other});
    if (effects.opaque) {
      const NodeId byte = make_.Constant(1, translator_.pointer_bits());
      unfollowed_.emplace_back(
          instruction, PointerUse{nullptr, Kind::kUpdate, byte, kFalse, kAnyAlignment, true});
    }
    for (const PointerUse& use : effects.uses) {
      const AddressSpace space = SpaceOf(use.pointer);
      if (space == AddressSpace::kPrivate || space == AddressSpace::kLocal) continue;
      for (const Translator::Target& target : translator_.Targets(use.pointer))
        Visit(instruction, use, target);
    }
  }

  void Visit(Value instruction, PointerUse use, const Translator::Target& target) {
    Value object = target.object;
    if (const std::optional<uint32_t> parameter = translator_.ParameterOf(object)) {
      if (!summary_.parameters[*parameter].is_array) return;
      if (use.kind == Kind::kEscape) return static_cast<void>(escaped_.insert(*parameter));
      use.offset =
          use.offset == kFalse ? target.offset : make_.Binary(Op::kAdd, target.offset, use.offset);
      Add(instruction, use, *parameter, target.when);
    } else if (LLVMIsAGlobalVariable(object) != nullptr) {
      if (SpaceOf(object) != AddressSpace::kGlobal || summary_.program_state != kNoSite) return;
      summary_.program_state = make_.AddSite(
          {LineOf(instruction), std::string(NameOf(object)) + " is a program-scope variable"});
    } else if (OpcodeOf(object) && OpcodeOf(object) != LLVMAlloca && use.kind != Kind::kEscape) {
      unfollowed_.emplace_back(instruction, use);
    }
  }

  void AddUnfollowed(Value instruction, PointerUse use, uint32_t parameter) {
    use.offset = translator_.Unknown(translator_.pointer_bits(), instruction,
                                     "the pointer has been through an integer or through memory");
    use.certain = false;
    use.reduction = {};
    Add(instruction, use, parameter, kTrue);
  }

  // The same access in both arms of a branch is one, and may then be certain.
  void Add(Value instruction, const PointerUse& use, uint32_t parameter, NodeId when) {
    Block block = LLVMGetInstructionParent(instruction);
    const Key key{parameter,        use.kind,    use.offset,          use.size,
                  use.synchronises, use.certain, flow_.LoopOf(block), use.reduction};
    const auto [position, fresh] = positions_.try_emplace(key, found_.size());
    if (fresh) {
      const char* const what = use.synchronises ? "an atomic or volatile access" : "";
      found_.push_back({{.parameter = parameter,
                         .reads = use.kind != Kind::kWrite,
                         .writes = use.kind != Kind::kRead,
                         .synchronises = use.synchronises,
                         .offset = use.offset,
                         .size = use.size,
                         .site = make_.AddSite({LineOf(instruction), what}),
                         .reduction = use.reduction},
                        use.certain});
    }
    MemoryAccess& access = found_[position->second].access;
    access.may = make_.Or(access.may, make_.And(translator_.Guard(block), when));
    access.alignment = std::max(access.alignment, use.alignment);
  }

  // A test on data says something of where an access goes only if the same data is in its offset.
  void Export(const Found& found) {
    MemoryAccess access = found.access;
    const std::set<NodeId>& in_offset = make_.UnknownsIn(access.offset);
    const auto on_data = [&](NodeId test) { return !make_.UnknownsIn(test).empty(); };
    const auto on_other_data = [&](NodeId test) {
      return on_data(test) && std::ranges::none_of(make_.UnknownsIn(test), [&](NodeId id) {
               return in_offset.contains(id);
             });
    };
    if (found.certain) access.must = make_.Quantify(access.may, /*for_all=*/true, on_data);
    access.may = make_.Quantify(access.may, /*for_all=*/false, on_other_data);
    for (NodeId* id : {&access.offset, &access.size, &access.may, &access.must})
      *id = make_.Export(*id, summary_.nodes);
    summary_.accesses.push_back(access);
  }

  void ExportLoop(LoopId id) {
    SourceLoop& loop = summary_.loops[id];
    const NodeId continues = translator_.Continues(id);
    const std::set<NodeId> tests = make_.TestsIn(continues);
    for (const NodeId test : tests) {
      const NodeId alone =
          make_.Quantify(continues, false, [&](NodeId other) { return other != test; });
      if (alone <= kTrue || OperandCount(make_[test].op) != 2 || make_[test].loop != id) continue;
      const bool outcome = make_[alone].operands[1] == kTrue;
      if (outcome && make_[test].op == Op::kEqual) continue;
      loop.to_continue.push_back({make_.Export(test, summary_.nodes), outcome});
    }
    loop.exact = tests.size() == 1 && loop.to_continue.size() == 1;
    loop.site = make_.AddSite({LineOf(LLVMGetBasicBlockTerminator(flow_.loops()[id].header)),
                               "the index follows a loop with no known end"});
  }

  using Key = std::tuple<uint32_t, Kind, NodeId, NodeId, bool, bool, LoopId, detail::AtomicOp>;

  const ControlFlow flow_;
  Expressions make_;
  Translator translator_;
  Summary summary_;
  std::vector<Found> found_;
  std::map<Key, size_t> positions_;
  std::set<uint32_t> escaped_;
  std::vector<std::pair<Value, PointerUse>> unfollowed_;
};

}  // namespace

std::vector<Summary> Summarise(LLVMModuleRef module) {
  std::map<Value, uint64_t> private_bytes;
  for (Value function : DefinedFunctions(module)) PrivateBytes(function, private_bytes);
  Simplify(module);
  std::vector<Summary> summaries;
  for (Value function : DefinedFunctions(module)) {
    if (LLVMGetFunctionCallConv(function) != LLVMSPIRKERNELCallConv) continue;
    Summary& summary = summaries.emplace_back(Outline(function));
    try {
      summary = Summariser(function, summary).Run();
    } catch (const NotUnderstood& reason) {
      summary.why_unknown = reason.what();
    }
    summary.private_bytes = private_bytes[function];
  }
  return summaries;
}

}  // namespace clutil::analyser
