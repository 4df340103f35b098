#pragma once

#include <cstddef>
#include <exception>
#include <vector>

#include "launch/fit.hpp"
#include "memory/aligned_bytes.hpp"
#include "threads/stopwatch.hpp"
#include "threads/thread_pool.hpp"

namespace clutil::detail {

/// The addresses of a C++ variant's arguments for one thread, with memory for those that are its
/// own.
class HostArguments {
 public:
  /// Sets all but the arrays.
  explicit HostArguments(const Launch& launch);

  std::byte*& operator[](size_t index) { return addresses_[index]; }
  std::byte* const* data() const { return addresses_.data(); }

 private:
  std::vector<std::byte*> addresses_;
  std::vector<AlignedBytes> own_;
};

/// A launch's C++ variants on the cores of one device.
class BoundCallable {
 public:
  /// How many threads run it, and whether they divide the indices the same way every time.
  struct Team {
    size_t threads;
    bool fixed_parts;
  };

  /// `indices` are all that the launch has.
  BoundCallable(const Launch& launch, Range indices) : launch_(launch), indices_(indices) {}

  /// Makes the host's copy of what these indices touch current, as a function that throws leaves
  /// some of it as it was. Returns the bytes downloaded.
  uint64_t Fetch(Range indices, Deadline deadline) const;
  /// Returns the first thing that the function threw. The results are then partly written.
  std::exception_ptr Run(const HostFunction& function, Range indices, const Team& team);

  /// What the last run has made of the reduction at `index`.
  std::vector<std::byte> Share(size_t index);
  /// A byte of its copy of a merged array that other devices write too; otherwise null.
  const std::byte* CopyToMerge(const SlicedArray& array, uint64_t byte) const;
  bool has_run() const { return !threads_.empty(); }
  /// Whether it has changed any data that it reads, other than in a copy.
  bool irreversible() const { return irreversible_; }

 private:
  std::byte* Place(const SlicedArray& array, Range indices);
  void Return(const SlicedArray& array, Range indices, bool succeeded);

  const Launch& launch_;
  Range indices_;
  std::vector<AlignedBytes> copies_;  // by argument
  std::vector<HostArguments> threads_;
  bool merges_ = false;
  bool irreversible_ = false;
};

}  // namespace clutil::detail
