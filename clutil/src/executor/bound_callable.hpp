#pragma once

#include <boost/align/aligned_allocator.hpp>
#include <cstddef>
#include <exception>
#include <vector>

#include "clutil/src/executor/crew.hpp"
#include "clutil/src/launch/fit.hpp"

namespace clutil::detail {

/// Host memory that is aligned for any OpenCL type.
using AlignedBytes =
    std::vector<std::byte, boost::alignment::aligned_allocator<std::byte, kBufferAlignment>>;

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
    Crew& crew;
    size_t threads;
    bool fixed_parts;
  };

  /// `indices` are all that the launch has.
  BoundCallable(const Launch& launch, Range indices) : launch_(launch), indices_(indices) {}

  /// Makes the host's copy of what these indices read current. Returns the bytes downloaded.
  uint64_t Fetch(Range indices) const;
  /// Returns the first thing that the function threw. The results are then partly written.
  std::exception_ptr Run(const HostFunction& function, Range indices, const Team& team);

  /// What the last run has made of the reduction at `index`.
  std::vector<std::byte> Share(size_t index);
  /// Its copy of a `Scattered` array that other devices write too; otherwise null.
  const std::byte* CopyToMerge(const SlicedArray& array) const;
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
