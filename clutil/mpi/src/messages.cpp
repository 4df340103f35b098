#include "clutil/mpi/src/messages.hpp"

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
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Report, name, policy, seconds, devices, unfinished, failures,
                                   notes)

namespace detail::mpi {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Trouble, what, status)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Holdings::Device, identity, shared)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Holdings, host, devices, cores)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Terms, clauses, sizes, values, deadline, traced, checked)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Offer, trouble, left_out, host, devices, only_cpus,
                                   compute_units, grain, group_limit, group, extents)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Accord, trouble, grain, group_limit, extents)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Outcome, report, uncertain, trouble, loop_error, cancelled,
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
CLUTIL_MESSAGE(Trouble);
CLUTIL_MESSAGE(Holdings);
CLUTIL_MESSAGE(std::vector<Holdings>);
CLUTIL_MESSAGE(Terms);
CLUTIL_MESSAGE(Offer);
CLUTIL_MESSAGE(Accord);
CLUTIL_MESSAGE(Outcome);
CLUTIL_MESSAGE(Note);

Trouble Trouble::Current(int rank) {
  const auto of = [&](const char* what, cl_int status) {
    return Trouble{fmt::format("rank {}: {}", rank, what), status};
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

void Trouble::ThrowIfAny() const {
  if (any()) throw Error(what, status);
}

}  // namespace detail::mpi
}  // namespace clutil
