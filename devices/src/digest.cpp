#include "devices/src/digest.hpp"

#include <boost/uuid/name_generator_sha1.hpp>
#include <boost/uuid/uuid_io.hpp>

namespace clutil::detail {

std::string Digest(std::string_view bytes) {
  const boost::uuids::name_generator_sha1 hash(boost::uuids::uuid{});
  return to_string(hash(bytes.data(), bytes.size()));
}

}  // namespace clutil::detail
