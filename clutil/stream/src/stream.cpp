#include "clutil/stream/stream.hpp"

#include <fmt/format.h>

#include <ostream>

#include "devices/process.hpp"
#include "report/readable.hpp"
#include "scheduler/range_set.hpp"
#include "stream/batch_pipeline.hpp"
#include "stream/spelling.hpp"

namespace clutil {
namespace detail {
namespace {

Range AddressesOf(std::span<const std::byte> memory) {
  const auto first = reinterpret_cast<uintptr_t>(memory.data());
  return {first, first + memory.size()};
}

std::string Describe(const stream::Part& part, const stream::Network& network) {
  std::string text = fmt::format("{}: {} units a round; ", part.name, part.actor().firings);
  if (part.stateful) return text + "stateful, so on one device and in order\n";
  text += fmt::format("windows of {}, with {} on the chip{}\n", part.window,
                      BytesText(StagedBytes(part, network)),
                      part.prefetches ? "; a GPU may prefetch them" : "");
  for (const stream::Cluster& cluster : part.clusters) {
    std::vector<std::string> firings;
    for (size_t i = 0; i < cluster.nodes.size(); ++i) {
      const uint64_t each = cluster.fusion.members[i].each;
      firings.push_back(Printable(network.NameOf(cluster.nodes.begin + i)) +
                        (each > 1 ? fmt::format(" x{}", each) : ""));
    }
    text += fmt::format("  in private memory: {}\n", fmt::join(firings, ", "));
  }
  return text;
}

}  // namespace

UntypedStream::UntypedStream(const Runtime& runtime, const FilterGraph& graph,
                             const StreamOptions& options, DataType input, DataType output) {
  const LibraryCall call;
  const Composition& root = *Composition::Of(graph);
  if (root.first->input != input) {
    throw Error(fmt::format("{} pops {}, but the Stream's input is {}", Mention(*root.first),
                            stream::TypeName(root.first->input), stream::TypeName(input)));
  }
  if (root.last->output != output) {
    throw Error(fmt::format("{} pushes {}, but the Stream's output is {}", Mention(*root.last),
                            stream::TypeName(root.last->output), stream::TypeName(output)));
  }
  compiled_ = std::make_shared<stream::CompiledStream>(runtime, stream::Network(graph), options);
}

uint64_t UntypedStream::OutputSize(uint64_t input_items) const {
  return stream::OutputSize(compiled_->network, compiled_->options.tail, input_items);
}

std::string UntypedStream::Plan() const {
  const stream::Network& network = compiled_->network;
  std::string text =
      fmt::format("a round pops {} and pushes {}; peeking needs {} more at first\n",
                  network.tapes.front().items, network.tapes.back().items, network.start_up);
  for (const stream::Part& part : compiled_->parts) text += Describe(part, network);
  return text;
}

std::string UntypedStream::GeneratedSource() const { return compiled_->source; }

StreamReport UntypedStream::Run(const StreamInput& input, const StreamOutput& output,
                                const std::stop_token& stop) const {
  const LibraryCall call;
  if (!Overlap(AddressesOf(input.memory), AddressesOf(output.memory)).empty())
    throw Error("a stream's sink overlaps its source; use separate arrays");
  return stream::RunBatches(*compiled_, input, output, stop);
}

}  // namespace detail

std::ostream& operator<<(std::ostream& out, const StreamReport& report) {
  using detail::CountText;
  out << fmt::format("stream: {} items in and {} out, as {} batches in {}{}\n",
                     CountText(report.items_in), CountText(report.items_out),
                     CountText(report.batches), detail::TimeText(report.seconds),
                     report.cancelled() ? "; it was cancelled" : "");
  if (report.dropped > 0)
    out << fmt::format("  the last {} filled no window\n", CountText(report.dropped));
  if (report.padded > 0) out << fmt::format("  {} zeros were appended\n", CountText(report.padded));
  for (const std::string& note : report.notes) out << "  note: " << note << '\n';
  for (const Report& part : report.parts) out << part;
  return out;
}

}  // namespace clutil
