#pragma once

// What the analyser makes of a kernel: each access to an array, as an expression for its offset and
// a condition for when it happens.

#include <array>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "footprint/atomic_op.hpp"

namespace clutil::detail::footprint {

using NodeId = uint32_t;  ///< A position in `Summary::nodes`.
using LoopId = uint32_t;  ///< One in `Summary::loops`. A loop's is above those of loops around it.
using SiteId = uint32_t;  ///< One in `Summary::sites`.

inline constexpr NodeId kFalse = 0;
inline constexpr NodeId kTrue = 1;
inline constexpr LoopId kNoLoop = 0;
inline constexpr SiteId kNoSite = 0;
/// That of the widest OpenCL type.
inline constexpr uint32_t kAnyAlignment = 128;
/// Bounds the recursion of whoever evaluates an expression.
inline constexpr uint32_t kDeepestExpression = 400;

enum class Op : uint8_t {
  // With no operands.
  kConstant,
  kArgument,  ///< Of parameter `value % kArgumentsPerByte`, at byte `value / kArgumentsPerByte`.
  kIsNull,    ///< Whether parameter `value` is a null pointer.
  kCounter,   ///< How many iterations of `loop` have ended.
  kFinalCounter,  ///< The same for loop `value`, in the iteration that left it.
  kUnknown,       ///< Any value, for the reason at site `value`.
  kWorkDim,
  // The same, in dimension `value`.
  kGlobalId,
  kLocalId,
  kGroupId,
  kGlobalSize,
  kLocalSize,
  kNumGroups,
  kGlobalOffset,
  // With one.
  kTruncate,
  kZeroExtend,
  kSignExtend,
  kFactor24,  ///< The operand, if `mul24` is defined for it; signed if `value` is 1.
  // With two, as in LLVM.
  kAdd,
  kSubtract,
  kMultiply,
  kShiftLeft,
  kUnsignedShiftRight,
  kSignedShiftRight,
  kUnsignedDivide,
  kSignedDivide,
  kUnsignedRemainder,
  kSignedRemainder,
  kAnd,
  kOr,
  kXor,
  kEqual,
  kUnsignedLess,
  kSignedLess,
  // With three.
  kSelect,
};

inline constexpr int64_t kArgumentsPerByte = 1 << 16;

constexpr size_t OperandCount(Op op) {
  return op < Op::kTruncate ? 0 : op < Op::kAdd ? 1 : op < Op::kSelect ? 2 : 3;
}

/// An integer of up to 64 bits. Its operands come before it.
///
/// A *condition* has one bit. It is `kFalse`, `kTrue`, or a node of a binary decision diagram: a
/// `kSelect` between two conditions by a *test*, which is a comparison, `kIsNull` or `kUnknown`.
struct Node {
  Op op = Op::kConstant;
  uint8_t bits = 1;
  std::array<NodeId, 3> operands{};
  int64_t value = 0;
  LoopId loop = kNoLoop;  ///< The innermost in which it changes.

  friend auto operator<=>(const Node&, const Node&) = default;
};

struct SourceLoop {
  struct Test {
    NodeId comparison = kFalse;
    bool outcome = true;
  };

  std::vector<Test> to_continue;  ///< All must hold for another iteration to follow.
  bool exact = false;             ///< There is one, and nothing else ends the loop.
  SiteId site = kNoSite;
};

/// A line of the source, and what matters about it.
struct Site {
  std::string where;  ///< As in "blur.cl:7".
  std::string what;

  std::string Text() const { return where + ": " + what; }
};

struct MemoryAccess {
  uint32_t parameter = 0;
  bool reads = false;
  bool writes = false;
  bool synchronises = false;  ///< It is atomic or volatile, so others may see it while they run.
  NodeId offset = kFalse;     ///< In bytes.
  NodeId size = kFalse;
  NodeId may = kFalse;   ///< Holds whenever it happens.
  NodeId must = kFalse;  ///< It happens whenever this holds.
  uint32_t alignment = 1;
  SiteId site = kNoSite;
  AtomicOp reduction{};  ///< If it applies such an operation, and ignores the old value.
};

struct SummaryParameter {
  std::string name;
  bool is_array = false;
  uint32_t bytes = 0;       ///< Of a value.
  uint32_t lane_bytes = 0;  ///< Of an integer, or of each in a vector; otherwise 0.
};

struct Summary {
  std::string kernel;
  std::vector<SummaryParameter> parameters;
  std::array<uint64_t, 3> required_group{};
  /// What a work-item's private arrays and structs may take. With no analysis, it is a guess.
  uint64_t private_bytes = 8192;
  std::string why_unknown;  ///< Unless it is empty, nothing below is filled in.
  std::vector<Node> nodes;
  std::vector<SourceLoop> loops;
  std::vector<Site> sites;
  std::vector<MemoryAccess> accesses;
  SiteId effect = kNoSite;         ///< Something that shows if it is done twice, such as `printf`.
  SiteId program_state = kNoSite;  ///< A use of a program-scope variable.
};

/// Those whose values its expressions use.
std::set<size_t> IndexParameters(const Summary& summary);

std::string EncodeSummaries(const std::vector<Summary>& summaries);
/// Nothing unless the bytes are summaries that are safe to evaluate.
std::optional<std::vector<Summary>> DecodeSummaries(std::string_view bytes);

}  // namespace clutil::detail::footprint
