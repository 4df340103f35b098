#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "clutil/devices/device.hpp"
#include "devices/cache_folder.hpp"
#include "devices/signature.hpp"

namespace clutil::detail {

/// A program built for one device. A binary need not keep argument info, so it travels beside it.
struct BuiltProgram {
  Handle<cl_program> program;
  std::vector<Signature> signatures;
  std::string macros{};     ///< From a `MacroProbe`, if there was one.
  std::string generated{};  ///< The code that follows the source in it.
};

/// What is kept on disk of a `BuiltProgram`.
struct CacheEntry {
  std::vector<uint8_t> binary;
  std::vector<Signature> signatures;
  std::string label;  ///< One line that tells people what it is.
  std::string macros{};
  std::string generated{};
};

std::string PackEntry(std::string_view key, const CacheEntry& entry);
/// Nothing unless the bytes are exactly what was packed under that key.
std::optional<CacheEntry> UnpackEntry(std::string_view key, std::string_view bytes);
/// From the first bytes of a packed entry, unchecked.
std::string_view LabelOfEntry(std::string_view bytes);

/// The part of a cache that holds programs. An empty `cache_dir` stores nothing.
CacheFolder ProgramFolder(const std::filesystem::path& cache_dir);

/// Program binaries on disk. A missing, damaged or unwritable entry costs only a build.
class ProgramCache {
 public:
  explicit ProgramCache(const std::filesystem::path& cache_dir)
      : folder_(ProgramFolder(cache_dir)) {}

  /// `recipe` is all that the build depends on besides the device and its driver. The result has no
  /// `program` if it was stored without its binary.
  std::optional<BuiltProgram> Load(const Device& device, std::string_view recipe) const;
  void Store(const Device& device, std::string_view recipe, const BuiltProgram& built,
             bool with_binary) const;
  /// The same for what is made of a program with no device.
  std::optional<std::string> LoadBytes(std::string_view key) const;
  void StoreBytes(std::string_view key, std::string_view bytes, std::string label) const;

 private:
  std::optional<CacheEntry> LoadEntry(std::string_view key) const;

  CacheFolder folder_;
};

}  // namespace clutil::detail
