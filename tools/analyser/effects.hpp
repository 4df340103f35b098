#pragma once

#include <vector>

#include "analyser/translator.hpp"

namespace clutil::analyser {

/// What one instruction does with one pointer.
struct PointerUse {
  enum class Kind : uint8_t {
    kRead,
    kWrite,
    kUpdate,
    kEscape,  ///< It is stored or made an integer, so a pointer that is not followed may be it.
  };

  Value pointer;
  Kind kind;
  NodeId size = kFalse;
  NodeId offset = kFalse;  ///< Beyond the pointer; `kFalse` for none.
  uint32_t alignment = 1;
  bool synchronises = false;
  bool certain = true;           ///< It touches all of those bytes, as its kind says.
  detail::AtomicOp reduction{};  ///< As in `MemoryAccess`.
};

struct Effects {
  std::vector<PointerUse> uses;
  std::string other;    ///< What else it does that shows if it is done twice.
  bool opaque = false;  ///< It may take any integer for a pointer.
};

Effects EffectsOf(Value instruction, Translator& translator, Expressions& expressions);

}  // namespace clutil::analyser
