#pragma once

#include <string>
#include <string_view>

#include "clutil/devices/device.hpp"
#include "clutil/devices/error.hpp"
#include "devices/src/source_tree.hpp"

namespace clutil::detail {

/// The compiler rejected a program or its options. The message is its log.
class BuildError : public Error {
 public:
  using Error::Error;
};

/// Generated code and options to build a user's source with.
struct Additions {
  std::string before;
  std::string after;
  std::string options;
};

/// Builds the source as it was when read. Messages name the user's own files and lines.
Handle<cl_program> Compile(const Device& device, const SourceTree& source,
                           const Additions& additions);

}  // namespace clutil::detail
