#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <iosfwd>
#include <memory>
#include <span>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "clutil/access.hpp"
#include "clutil/report.hpp"
#include "clutil/runtime.hpp"
#include "clutil/stream/filter.hpp"

namespace clutil {
namespace detail::stream {

struct Cancellation;
class CompiledStream;

}  // namespace detail::stream

/// What becomes of the items at the end of the input that fill no whole window.
enum class Tail {
  kDrop,  ///< Filters fire as long as they have the items to, and the rest is left.
  kPad,   ///< Zeros follow, until the steady-state round that pops the last item is complete.
};

struct StreamOptions {
  Tail tail = Tail::kDrop;
  /// The input items that go through the kernels together; 0 to size each batch by its time.
  uint64_t batch = 0;
  bool fuse = true;  ///< If false, each filter is a kernel of its own.
  BuildOptions build{};
};

/// What one run of a stream did. Print it with `<<`; that text is for people and may change.
struct StreamReport {
  uint64_t items_in = 0;
  uint64_t items_out = 0;
  uint64_t dropped = 0;  ///< Items at the end of the input that no output waited for.
  uint64_t padded = 0;   ///< Zeros that `Tail::kPad` appended.
  uint64_t batches = 0;
  Seconds seconds{};
  /// For each kernel, the sum of its loops. Its items are rounds of its own steady state.
  std::vector<Report> parts;
  std::vector<std::string> notes;

  bool cancelled() const { return cancelled_; }

 private:
  friend struct detail::stream::Cancellation;

  bool cancelled_ = false;
};

std::ostream& operator<<(std::ostream& out, const StreamReport& report);

namespace detail {

/// Whichever one is set.
struct StreamInput {
  std::span<const std::byte> memory{};
  std::function<size_t(std::byte*, size_t)> read{};  ///< Counts in items.
  std::istream* file = nullptr;
};

struct StreamOutput {
  std::span<std::byte> memory{};
  std::function<void(const std::byte*, size_t)> write{};
  std::ostream* file = nullptr;
};

/// `Stream` without its types.
class UntypedStream {
 public:
  UntypedStream(const UntypedStream&) = default;
  UntypedStream& operator=(const UntypedStream&) = default;

  /// How many items come of so many.
  uint64_t OutputSize(uint64_t input_items) const;
  /// The steady state, the kernels and their filters. The text is for people and may change.
  std::string Plan() const;
  /// The OpenCL C of its kernels. That too is for people.
  std::string GeneratedSource() const;

 protected:
  UntypedStream(const Runtime& runtime, const FilterGraph& graph, const StreamOptions& options,
                DataType input, DataType output);
  StreamReport Run(const StreamInput& input, const StreamOutput& output,
                   const std::stop_token& stop) const;

 private:
  std::shared_ptr<stream::CompiledStream> compiled_;
};

}  // namespace detail

/// Where a stream's items come from. It converts from each of these.
template <StreamItem T>
class StreamSource {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  /// A contiguous range.
  template <std::convertible_to<std::span<const T>> R>
  StreamSource(const R& items) : input_{.memory = std::as_bytes(std::span<const T>(items))} {}
  /// A function that fills some of a span and returns how much: 0 at the end. It is called on the
  /// thread that runs the stream.
  template <std::convertible_to<std::function<size_t(std::span<T>)>> Read>
  StreamSource(Read read)
      : input_{.read = [read = std::move(read)](std::byte* items, size_t count) mutable -> size_t {
          return read(std::span(reinterpret_cast<T*>(items), count));
        }} {}
  /// The items' bytes, as the host stores them.
  StreamSource(std::istream& file) : input_{.file = &file} {}
  // NOLINTEND(google-explicit-constructor)

 private:
  template <StreamItem, StreamItem>
  friend class Stream;

  detail::StreamInput input_;
};

/// Where they go. It converts from each of these.
template <StreamItem T>
class StreamSink {
 public:
  // NOLINTBEGIN(google-explicit-constructor)
  /// A contiguous range with room for `Stream::OutputSize`, apart from the input.
  template <detail::WritableArray R>
  requires std::constructible_from<std::span<T>, R> StreamSink(R&& items)
      : output_{.memory = std::as_writable_bytes(std::span<T>(items))} {}
  /// A function that takes the next items. It is called on the library's threads, one at a time.
  template <std::invocable<std::span<const T>> Write>
  StreamSink(Write write)
      : output_{.write = [write = std::move(write)](const std::byte* items, size_t count) mutable {
          write(std::span(reinterpret_cast<const T*>(items), count));
        }} {}
  /// Flushed after each batch.
  StreamSink(std::ostream& file) : output_{.file = &file} {}
  // NOLINTEND(google-explicit-constructor)

 private:
  template <StreamItem, StreamItem>
  friend class Stream;

  detail::StreamOutput output_;
};

/// A graph, built for all of a runtime's devices. Thread-safe; copies are cheap.
template <StreamItem Input, StreamItem Output = Input>
class Stream : private detail::UntypedStream {
 public:
  /// Throws `Error` if the graph has other types, is too large, or does not compile.
  Stream(const Runtime& runtime, const FilterGraph& graph, const StreamOptions& options = {})
      : UntypedStream(runtime, graph, options, detail::DataTypeOf<Input>(),
                      detail::DataTypeOf<Output>()) {}

  /// Gives the results of firing the filters one at a time, in bounded memory, until the source
  /// ends or a stop is requested. What the source or the sink throws ends the run.
  StreamReport Run(const StreamSource<Input>& source, const StreamSink<Output>& sink,
                   const std::stop_token& stop = {}) const {
    return UntypedStream::Run(source.input_, sink.output_, stop);
  }

  using UntypedStream::GeneratedSource;
  using UntypedStream::OutputSize;
  using UntypedStream::Plan;
};

}  // namespace clutil
