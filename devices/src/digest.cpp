#include "devices/digest.hpp"

#include <algorithm>
#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/uuid_io.hpp>
#include <cctype>

namespace clutil::detail {

std::string Digest(std::string_view bytes) {
  const boost::uuids::name_generator_sha1 hash(boost::uuids::uuid{});
  return to_string(hash(bytes.data(), bytes.size()));
}

bool IsDigest(std::string_view text) {
  constexpr std::string_view kPattern = "........-....-5...-....-............";
  return std::ranges::equal(text, kPattern, [](char found, char wanted) {
    return wanted == '.' ? std::isxdigit(static_cast<unsigned char>(found)) != 0 : found == wanted;
  });
}

}  // namespace clutil::detail
