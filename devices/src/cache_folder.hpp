#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clutil::detail {

/// A folder of files that can be made again, bounded in size and shared between processes.
class CacheFolder {
 public:
  struct Entry {
    std::filesystem::path path;
    uint64_t bytes;
    std::filesystem::file_time_type written;
  };

  /// An empty `folder` stores nothing.
  CacheFolder(std::filesystem::path folder, std::string extension, uint64_t capacity_bytes);

  bool enabled() const { return !folder_.empty(); }
  /// Where the entry for a key, which may be any text, is kept.
  std::filesystem::path PathOf(std::string_view key) const;
  /// Nothing if there is no such entry. Throws `Error` if it is unreadable or exceeds `limit`.
  std::optional<std::string> Load(std::string_view key, uint64_t limit) const;
  /// Stores an entry if it can.
  void Store(std::string_view key, std::string_view bytes) const;
  /// Removes the oldest entries beyond the capacity. It looks at all, so it follows a batch of
  /// stores.
  void Trim() const;
  /// Newest first. Files that `PathOf` could not have named are someone else's, and not listed.
  std::vector<Entry> Entries() const;

 private:
  std::filesystem::path folder_;
  std::string extension_;
  uint64_t capacity_bytes_;
};

}  // namespace clutil::detail
