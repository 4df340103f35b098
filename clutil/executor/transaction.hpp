#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "executor/recovery_log.hpp"

namespace clutil::detail {

/// What keeps a launch's results in `Array`s from being lost with a device.
enum class Protection : uint8_t {
  kNone,
  kLogged,        ///< They could be worked out again.
  kWriteThrough,  ///< They come home with each chunk.
};

/// The changes that some indices of a launch make to `Array`s, as a `RecoveryLog` sees them.
class Transaction {
 public:
  /// With a `hindrance` it is not logged, for that reason. `name` is the loop's own, if it has one.
  Transaction(RecoveryLog& log, const Launch& launch, Range indices, Deadline deadline,
              std::string_view name, std::string_view hindrance = {});
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction();

  Protection protection() const { return protection_; }
  std::string_view why_write_through() const { return hindrance_; }

  // These are called with no chunk in flight, and the indices that have taken effect.

  /// Works lost bytes out again. False if it cannot.
  bool Recover(const DataLost& loss, const RangeSet& done) const;
  /// Their results stand.
  void Commit(const RangeSet& done);
  /// They do not, and the arrays are to be as they were.
  void Rollback(const RangeSet& done) const;

 private:
  void Describe(std::string_view name);
  void SetIndices(LogEntry& entry, const RangeSet& done) const;

  RecoveryLog& log_;
  const Launch& launch_;
  Range indices_;
  Deadline deadline_;
  Stopwatch stopwatch_;
  Protection protection_ = Protection::kNone;
  std::string_view hindrance_;
  std::shared_ptr<LogEntry> entry_;  // if it is logged
};

}  // namespace clutil::detail
