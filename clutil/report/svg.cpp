#include "report/svg.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <boost/locale/utf.hpp>
#include <cmath>
#include <utility>
#include <vector>

#include "report/readable.hpp"

namespace clutil::detail {
namespace {

/// After Okabe and Ito's palette for colour-blind readers; the page has the same.
constexpr std::array kColours{"#0072b2", "#e69f00", "#009e73", "#cc79a7",
                              "#56b4e9", "#d55e00", "#b8ad1f", "#8c8c8c"};
constexpr double kMargin = 12;
constexpr double kWidth = 800;
constexpr double kDeviceHeight = 56;
/// A gap that tells neighbouring chunks apart. Narrower chunks are merged, which bounds the size.
constexpr double kSeam = 1;

// Beside control characters, XML forbids U+FFFE, U+FFFF and whatever is not UTF-8.
std::string XmlCharacters(std::string_view text) {
  namespace utf = boost::locale::utf;
  std::string allowed;
  for (auto next = text.begin(); next != text.end();) {
    const auto first = next;
    const utf::code_point code = utf::utf_traits<char>::decode(next, text.end());
    const bool broken = code == utf::illegal || code == utf::incomplete;
    if (broken) next = first + 1;
    allowed +=
        broken || code == 0xFFFE || code == 0xFFFF ? "\xEF\xBF\xBD" : std::string_view(first, next);
  }
  return Printable(allowed);
}

std::string Escaped(std::string_view text) {
  std::string escaped = XmlCharacters(text);
  boost::replace_all(escaped, "&", "&amp;");
  boost::replace_all(escaped, "<", "&lt;");
  boost::replace_all(escaped, ">", "&gt;");
  return escaped;
}

std::string Label(double x, double y, std::string_view text, std::string_view anchor = "start") {
  return fmt::format(R"(<text x="{:.1f}" y="{}" text-anchor="{}">{}</text>{})", kMargin + x, y,
                     anchor, Escaped(text), '\n');
}

/// Beginnings and ends, as shares of the width.
using Spans = std::vector<std::pair<double, double>>;

std::string Bars(Spans spans, double y, double height, size_t device, double opacity = 1) {
  std::ranges::sort(spans);
  std::string path;
  for (auto span = spans.begin(); span != spans.end();) {
    const double left = span->first * kWidth;
    double right = span->second * kWidth;
    for (++span; span != spans.end() && span->second * kWidth < right + 2 * kSeam; ++span) {
      right = std::max(right, span->second * kWidth);
    }
    path += fmt::format("M{:.1f} {}v{}h{:.1f}v-{}z", kMargin + left, y, height,
                        std::max(right - left - kSeam, kSeam / 2), height);
  }
  if (path.empty()) return path;
  return fmt::format(R"(<path fill="{}" opacity="{}" d="{}"/>{})",
                     kColours[device % kColours.size()], opacity, path, '\n');
}

std::string Tracks(const TracedLoop& loop, size_t device, double y) {
  const auto spans = [&](Stage ChunkRecord::*stage) {
    Spans all;
    for (const ChunkRecord& chunk : loop.chunks) {
      if (chunk.device != device || (chunk.*stage).end == Seconds::zero()) continue;
      all.emplace_back((chunk.*stage).begin / loop.time, (chunk.*stage).end / loop.time);
    }
    return all;
  };
  return Label(0, y + 12, loop.devices[device].name) +
         Bars(spans(&ChunkRecord::upload), y + 17, 5, device, 0.55) +
         Bars(spans(&ChunkRecord::kernel), y + 23, 20, device) +
         Bars(spans(&ChunkRecord::download), y + 44, 5, device, 0.55);
}

std::string Indices(const TracedLoop& loop, double y) {
  const auto place = [&](uint64_t index) {
    return (static_cast<double>(index) - static_cast<double>(loop.range.begin)) /
           static_cast<double>(loop.range.size());
  };
  std::vector<Spans> spans(loop.devices.size());
  for (const ChunkRecord& chunk : loop.chunks) {
    spans[chunk.device].emplace_back(place(chunk.range.begin), place(chunk.range.end));
  }
  std::string svg =
      Label(0, y, fmt::format("Who ran which of the {} indices", CountText(loop.range.size())));
  for (size_t device = 0; device < spans.size(); ++device) {
    svg += Bars(spans[device], y + 6, 16, device);
  }
  return svg;
}

}  // namespace

std::string TimelineSvg(const TracedLoop& loop) {
  constexpr int kTicks = 4;
  const std::string policy = loop.policy.empty() ? "" : " (" + loop.policy + ")";
  std::string body = Label(0, 18, fmt::format("{}: {}{}", loop.name, TimeText(loop.time), policy)) +
                     Label(kWidth, 18, "uploads above kernels, downloads below", "end");
  double y = 28;
  for (size_t device = 0; device < loop.devices.size(); ++device, y += kDeviceHeight) {
    body += Tracks(loop, device, y);
  }
  for (int tick = 0; tick <= kTicks; ++tick) {
    body +=
        Label(kWidth * tick / kTicks, y + 8, tick == 0 ? "0" : TimeText(loop.time * tick / kTicks),
              tick == 0        ? "start"
              : tick == kTicks ? "end"
                               : "middle");
  }
  if (!loop.range.empty()) body += Indices(loop, y + 36);
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0}" height="{1}" viewBox="0 0 {0} {1}" )"
      R"(font-family="sans-serif" font-size="13" fill="#777f88">{2}{3}</svg>{2})",
      kWidth + 2 * kMargin, y + 68, '\n', body);
}

}  // namespace clutil::detail
