#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "clutil/array.hpp"
#include "memory/aligned_bytes.hpp"

namespace clutil::detail::stream {

/// Room for one batch's stretch of one tape. Later batches use it again.
class TapeBuffer {
 public:
  /// A `resident` one stays on the devices; others are on the host. They are not pinned, as a
  /// device that hangs while it can reach them directly could not be given up.
  TapeBuffer(const Runtime& runtime, DataType type, bool resident)
      : runtime_(runtime), type_(type), resident_(resident) {}

  /// Makes room for so many items. Unless it is resident, it keeps those that it has.
  void Reserve(uint64_t items);
  /// Stands for the caller's own memory, until the next `Reserve`.
  void Borrow(std::span<const std::byte> memory) { borrowed_ = memory; }
  bool borrowed() const { return borrowed_.has_value(); }

  HostView<std::byte> Lend(Range items, bool write) const;
  ArrayArgument Describe() const;

 private:
  const Runtime& runtime_;
  DataType type_;
  bool resident_;
  AlignedBytes host_;
  std::optional<UntypedArray> array_;
  std::optional<std::span<const std::byte>> borrowed_;
};

}  // namespace clutil::detail::stream
