#include "mpi/messages.hpp"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

// NOLINTBEGIN(readability-identifier-naming): the JSON library's names
template <>
struct nlohmann::adl_serializer<clutil::Seconds> {
  static void to_json(json& to, clutil::Seconds time) { to = time.count(); }
  static void from_json(const json& from, clutil::Seconds& time) {
    time = clutil::Seconds(from.get<double>());
  }
};
// NOLINTEND(readability-identifier-naming)

namespace clutil {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Range, begin, end)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stage, begin, end, busy)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ChunkRecord, device, range, compute_units, predicted, assigned,
                                   finished, upload, kernel, download, setup, bytes_up, bytes_down)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceReport, name, items, chunks, busy, bytes_up, bytes_down,
                                   left_out, bound, variant, tuning)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Failure, device, indices, status, what)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ArrayReport, name, access)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report, name, policy, seconds, devices, unfinished, failures,
                                   notes, arrays)

namespace detail {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AtomicOp, kind, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AccessPattern::Staircase, rise, slope, period, early, late)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(AccessPattern, loop, unit, positions, stride, staircase, low,
                                   high, bounds, run, pitch, phase, anywhere)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ArrayFootprint, reads, writes, overwritten, alignment, reduction,
                                   why_reads_anywhere, why_writes_anywhere, possible_write,
                                   certain_write, synchronisation, certain_overrun, overrun_byte)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(KernelFootprint, arguments, why_unknown, effect, program_state)

}  // namespace detail

namespace detail::mpi {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(RankError, what, status)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HostResources::Device, identity, shared)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HostResources, host, devices, cores)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(LoopDescription, clauses, sizes, values, aliases, dropped,
                                   deadline, traced, checked)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Route, extent, writes, whole, merged, reduction)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Layout, footprint, grain, routes, one_rank)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Offer, error, left_out, host, devices, only_cpus, stuck,
                                   compute_units, grain, group_limit, group, layout)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Agreement, error, grain, group_limit, layout, layouts_differ)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, report, uncertain, error, loop_error, cancelled,
                                   contributes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Slice, argument, bytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Note, kind, range, part, time, slices, chunks, outcome)

// MessagePack, which unlike JSON's own text takes any bytes in a string.
template <class Message>
Encoded Encode(const Message& message) {
  return nlohmann::json::to_msgpack(message);
}

template <class Message>
Message Decode(std::span<const uint8_t> encoded) {
  return nlohmann::json::from_msgpack(encoded.data(), encoded.data() + encoded.size())
      .get<Message>();
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define CLUTIL_MESSAGE(Message)            \
  template Encoded Encode(const Message&); \
  template Message Decode(std::span<const uint8_t>)
// NOLINTEND(bugprone-macro-parentheses)
CLUTIL_MESSAGE(RankError);
CLUTIL_MESSAGE(HostResources);
CLUTIL_MESSAGE(std::vector<HostResources>);
CLUTIL_MESSAGE(LoopDescription);
CLUTIL_MESSAGE(Offer);
CLUTIL_MESSAGE(Agreement);
CLUTIL_MESSAGE(Outcome);
CLUTIL_MESSAGE(Note);

RankError RankError::Current(int rank) {
  const auto of = [&](const char* what, cl_int status) {
    return RankError{fmt::format("rank {}: {}", rank, what), status};
  };
  try {
    throw;
  } catch (const Error& error) {
    return of(error.what(), error.status());
  } catch (const std::exception& error) {
    return of(error.what(), CL_SUCCESS);
  } catch (...) {
    return of("an exception", CL_SUCCESS);
  }
}

void RankError::ThrowIfAny() const {
  if (any()) throw Error(what, status);
}

}  // namespace detail::mpi
}  // namespace clutil
