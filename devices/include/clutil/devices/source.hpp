#pragma once

#include <cstddef>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace clutil {

struct BuildOptions {
  /// Passed to the OpenCL compiler, such as "-DRADIUS=3 -cl-fast-relaxed-math".
  std::string options{};
  /// Searched for includes after the including file's own folder. Any characters will do.
  std::vector<std::filesystem::path> include_dirs{};
};

/// A file held in the executable. `name` is a relative path without "..".
struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

/// One of a set of embedded files that may include each other. The CMake function
/// `clutil_embed_kernels` generates these.
struct EmbeddedSource {
  std::span<const EmbeddedFile> files;
  size_t main = 0;

  constexpr std::string_view text() const { return files[main].text; }
};

}  // namespace clutil
