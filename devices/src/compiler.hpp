#pragma once

#include <string>
#include <string_view>

#include "clutil/devices/device.hpp"
#include "clutil/devices/error.hpp"
#include "devices/source_tree.hpp"

namespace clutil::detail {

/// The compiler rejected a program or its options. The message is its log.
class BuildError : public Error {
 public:
  using Error::Error;
};

/// The line of a compiler's log that says most.
std::string_view FirstErrorLine(std::string_view log);

/// Generated code and options to build a user's source with.
struct Additions {
  std::string before;
  std::string after;
  std::string options;
  bool link = true;  ///< If false, the source may call functions that it does not define.
};

/// Builds the source as it was when read. Messages name the user's own files and lines.
Handle<cl_program> Compile(const Device& device, const SourceTree& source,
                           const Additions& additions);

}  // namespace clutil::detail
