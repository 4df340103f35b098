#pragma once

#include <string>
#include <string_view>

namespace clutil::detail {

/// 36 characters, fit for a file name, that stand for `bytes` in every build and release.
std::string Digest(std::string_view bytes);

/// Whether `Digest` could have returned it.
bool IsDigest(std::string_view text);

}  // namespace clutil::detail
