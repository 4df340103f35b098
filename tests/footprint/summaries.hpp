#pragma once

#include <string>
#include <vector>

#include "footprint/footprint.hpp"
#include "program/analyser.hpp"
#include "support/loops.hpp"

namespace clutil::test {

inline detail::ProgramSummary Summarise(
    const std::string& source, const BuildOptions& options = {},
    const detail::Analyser& analyser = detail::Analyser::BuiltIn()) {
  return analyser.Summarise(detail::SourceTree::OfText(source, options), {}, 64,
                            detail::ProgramCache({}));
}

/// A launch with no offset, split along its last dimension.
inline detail::footprint::Call CallOf(const std::vector<uint64_t>& size,
                                      const std::vector<uint64_t>& group) {
  detail::footprint::Call call{.work_dim = static_cast<uint32_t>(size.size())};
  std::ranges::copy(size, call.size.begin());
  if (!group.empty()) call.group = {1, 1, 1};
  std::ranges::copy(group, call.group.begin());
  call.split = call.work_dim - 1;
  call.running = call.loop = {0, size.back()};
  return call;
}

}  // namespace clutil::test
