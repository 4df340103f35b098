#include "stream/batch_pipeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <utility>

#include "program/geometry.hpp"
#include "report/report_sum.hpp"
#include "scheduler/rounding.hpp"
#include "stream/ends.hpp"
#include "threads/stopwatch.hpp"
#include "threads/task_queue.hpp"

namespace clutil::detail::stream {

struct Cancellation {
  static void Record(StreamReport& report) { report.cancelled_ = true; }
};

namespace {

// In a stateless part at once: the second fills the devices while the first one's loop ends.
constexpr uint64_t kOverlappingBatches = 2;

/// Lets batches through each step in their order. Thread-safe.
class Turns {
 public:
  explicit Turns(size_t steps) : passed_(steps) {}

  /// Waits until no more than `ahead` earlier batches have yet to pass. False if it is called off.
  bool Await(size_t step, uint64_t batch, uint64_t ahead = 0) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return passed_[step] + ahead >= batch || batch >= limit_; });
    return batch < limit_;
  }

  void Pass(size_t step) {
    const std::scoped_lock lock(mutex_);
    ++passed_[step];
    changed_.notify_all();
  }

  /// Calls off that batch and all later ones. The earliest one's error is the run's.
  void CallOff(uint64_t batch, std::exception_ptr error = nullptr) {
    const std::scoped_lock lock(mutex_);
    if (batch < limit_) error_ = std::move(error);
    limit_ = std::min(limit_, batch);
    changed_.notify_all();
  }

  /// Returns whether any was called off, once no batch is on its configuration.
  bool Conclude() const {
    if (error_) std::rethrow_exception(error_);
    return limit_ != UINT64_MAX;
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<uint64_t> passed_;
  uint64_t limit_ = UINT64_MAX;
  std::exception_ptr error_;
};

// Only a tape between stateless parts stays on the devices. A stateful part is far slower than any
// link, and the loops on either side of it overlap their own transfers.
std::vector<bool> FindResident(const CompiledStream& stream) {
  std::vector<bool> resident(stream.network.tapes.size(), true);
  resident.front() = resident.back() = false;
  for (const Part& part : stream.parts) {
    if (!part.stateful) continue;
    resident[part.actor().inputs.front().tape] = false;
    resident[part.actor().outputs.front().tape] = false;
  }
  return resident;
}

// One being read, one being written, and enough between them to keep every stage or device busy.
size_t CountSlots(const CompiledStream& stream) {
  const bool staged = std::ranges::any_of(stream.parts, &Part::stateful);
  return 2 + (staged ? std::min(stream.parts.size(), 2 * stream.runtime.devices().size()) : 1);
}

class BatchPipeline {
 public:
  BatchPipeline(CompiledStream& stream, const StreamInput& input, const StreamOutput& output,
                const std::stop_token& stop)
      : stream_(stream),
        tapes_(stream.network.tapes),
        stop_(stop),
        reader_(input, tapes_.front().type.size),
        writer_(output, tapes_.back().type.size),
        counter_(stream.actors, tapes_.size()),
        turns_(stream.parts.size() + 1),
        left_over_(tapes_.size()),
        slots_(CountSlots(stream)) {
    writer_.RequireRoom(OutputSize(stream.network, stream.options.tail,
                                   input.memory.size() / tapes_.front().type.size));
    const std::vector<bool> resident = FindResident(stream);
    for (Slot& slot : slots_) {
      for (size_t tape = 0; tape < tapes_.size(); ++tape)
        slot.tape_buffers.emplace_back(stream.runtime, tapes_[tape].type, resident[tape]);
    }
    for (size_t part = 0; part < stream.parts.size(); ++part) {
      states_.push_back(stream.InitialState(part));
      report_.parts.push_back({stream.parts[part].name});
    }
  }

  StreamReport Run() {
    const Stopwatch stopwatch;
    reader_.ServeDuring([this] { StartBatches(); }, stop_);
    slots_.clear();
    if (turns_.Conclude()) Cancellation::Record(report_);
    if (reader_.error()) std::rethrow_exception(reader_.error());

    report_.items_in = reader_.items();
    report_.items_out = writer_.items();
    report_.seconds = stopwatch.Now();
    if (!report_.cancelled()) DescribeTail();
    return std::move(report_);
  }

 private:
  /// What a batch on its configuration has to itself.
  struct Slot {
    Batch batch;
    uint64_t limit = UINT64_MAX;    // of the output, once the input has ended
    std::vector<uint64_t> lengths;  // by tape, likewise: the items that come from the input
    std::vector<TapeBuffer> tape_buffers;
    TaskQueue thread;  // ends first
  };

  size_t delivery() const { return stream_.parts.size(); }

  void StartBatches() {
    uint64_t& batches = report_.batches;
    try {
      for (; !reader_.ended() && turns_.Await(delivery(), batches, slots_.size() - 1); ++batches) {
        if (!Start(slots_[batches % slots_.size()])) break;
      }
      if (!reader_.ended()) turns_.CallOff(batches);
    } catch (...) {
      turns_.CallOff(batches, std::current_exception());
    }
  }

  // Returns false if the run is to stop instead.
  bool Start(Slot& slot) {
    if (stop_.stop_requested()) return false;
    TapeBuffer& input = slot.tape_buffers.front();
    const Range left_over = counter_.left_over();
    reader_.Load(input, left_over, stream_.NextBatchSize(), stream_.options.batch != 0, stop_);
    uint64_t length = reader_.items();
    if (reader_.ended()) {
      const Tail tail = reader_.error() ? Tail::kDrop : stream_.options.tail;
      slot.limit = OutputSize(stream_.network, tail, length);
      length = std::max(length, Need(stream_.network.nodes, tapes_.size(), slot.limit));
      slot.lengths = Lengths(stream_.network.nodes, tapes_.size(), length);
      // A part takes whole units, so it may need room for more. No filter fires on that.
      length = std::max(length, Need(stream_.actors, tapes_.size(), slot.limit));
      if (length > reader_.items()) reader_.Pad(input, left_over.begin, length);
    }
    slot.batch = counter_.Next(length);
    reader_.Keep(input, slot.batch.tapes.front());
    slot.thread.Post([this, &slot, number = slot.batch.number] {
      try {
        if (!Carry(slot)) turns_.CallOff(number);
      } catch (...) {
        turns_.CallOff(number, std::current_exception());
      }
    });
    return true;
  }

  bool Carry(Slot& slot) {
    for (size_t part = 0; part < stream_.parts.size(); ++part) {
      if (!CarryThrough(part, slot)) return false;
    }
    if (!turns_.Await(delivery(), slot.batch.number) || stop_.stop_requested()) return false;
    writer_.Deliver(slot.tape_buffers.back(), slot.batch.tapes.back(), slot.limit);
    turns_.Pass(delivery());
    return true;
  }

  bool CarryThrough(size_t part, Slot& slot) {
    const Batch& batch = slot.batch;
    const std::vector<Port>& outputs = stream_.actors[part].outputs;
    for (const Port& port : outputs) {
      if (port.tape + 1 < tapes_.size()) {
        slot.tape_buffers[port.tape].Reserve(batch.tapes[port.tape].size());
      } else {
        writer_.Prepare(slot.tape_buffers.back(), batch.tapes.back(), slot.limit);
      }
    }
    const uint64_t ahead = stream_.parts[part].stateful ? 0 : kOverlappingBatches - 1;
    if (!turns_.Await(part, batch.number, ahead)) return false;
    const Range units = batch.firings[part];
    const uint64_t whole =
        slot.lengths.empty()
            ? units.end
            : std::clamp(Firings(stream_.actors[part], slot.lengths), units.begin, units.end);
    const auto share = [&](Range some) {
      return Share{part, some, batch, slot.tape_buffers, states_[part]};
    };
    Report loop;
    if (units.begin < whole) loop = stream_.Run(share({units.begin, whole}), stop_);
    if (loop.cancelled() || !turns_.Await(part, batch.number)) return false;
    if (whole < units.end) {
      const Report rest = stream_.RunGuarded(share({whole, units.end}), slot.lengths, stop_);
      if (rest.cancelled()) return false;
      AddToSum(rest, report_.parts[part]);
    }
    for (const Port& port : outputs)
      Splice(slot.tape_buffers[port.tape], batch.tapes[port.tape], left_over_[port.tape]);
    AddToSum(loop, report_.parts[part]);
    turns_.Pass(part);
    return true;
  }

  // Puts what the last batch left over before the fresh items, and takes what this one leaves.
  static void Splice(const TapeBuffer& tape_buffer, const Stretch& stretch,
                     std::vector<std::byte>& left_over) {
    std::ranges::copy(left_over,
                      tape_buffer.Lend({0, stretch.fresh - stretch.begin}, /*write=*/true).begin());
    const auto rest =
        tape_buffer.Lend({stretch.kept - stretch.begin, stretch.size()}, /*write=*/false);
    left_over.assign(rest.begin(), rest.end());
  }

  void DescribeTail() {
    const uint64_t needed = Need(stream_.network.nodes, tapes_.size(), report_.items_out);
    report_.dropped = Range{needed, report_.items_in}.size();
    report_.padded = Range{report_.items_in, needed}.size();
    if (reader_.stray_bytes() == 0) return;
    report_.notes.push_back(
        fmt::format("the file ends with {} of the {} bytes of an item, which are dropped",
                    reader_.stray_bytes(), tapes_.front().type.size));
  }

  CompiledStream& stream_;
  const std::vector<Tape>& tapes_;
  const std::stop_token& stop_;
  SourceReader reader_;
  SinkWriter writer_;
  BatchCounter counter_;
  Turns turns_;  // a step for each part, and then the delivery

  // A part's share of these belongs to the batch whose turn it is there.
  std::vector<std::vector<std::byte>> left_over_;  // by tape
  std::vector<PartState> states_;
  StreamReport report_;

  std::deque<Slot> slots_;
};

}  // namespace

uint64_t OutputSize(const Network& network, Tail tail, uint64_t input) {
  if (tail == Tail::kDrop) return Yield(network.nodes, network.tapes.size(), input);
  return SaturatedProduct(DivideRoundingUp(input, network.tapes.front().items),
                          network.tapes.back().items);
}

StreamReport RunBatches(CompiledStream& stream, const StreamInput& input,
                        const StreamOutput& output, const std::stop_token& stop) {
  return BatchPipeline(stream, input, output, stop).Run();
}

}  // namespace clutil::detail::stream
