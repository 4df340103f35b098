#include "stream/dataflow.hpp"

#include <algorithm>
#include <numeric>

#include "program/geometry.hpp"
#include "scheduler/rounding.hpp"

namespace clutil::detail::stream {

bool Fusion::leads() const {
  return std::ranges::any_of(members, [](const Demand& demand) { return demand.lead > 0; });
}

Fusion Fuse(std::span<const Actor> members, std::span<const size_t> readers) {
  struct Reading {
    Fusion::Demand demand;
    size_t readers = 0;
  };
  Fusion fusion{.whole = {.firings = 0}, .members = std::vector<Fusion::Demand>(members.size())};
  for (const Actor& member : members)
    fusion.whole.firings = std::gcd(fusion.whole.firings, member.firings);

  std::map<size_t, Reading> readings;
  for (size_t i = members.size(); i-- > 0;) {
    Fusion::Demand& own = fusion.members[i] = {members[i].firings / fusion.whole.firings};
    for (const Port& port : members[i].outputs)
      own.lead = std::max(own.lead, DivideRoundingUp(readings[port.tape].demand.lead, port.rate));
    for (const Port& port : members[i].outputs) {
      const size_t inside = readings.extract(port.tape).mapped().readers;
      fusion.written[port.tape] = {own.each * port.rate, SaturatedProduct(own.lead, port.rate)};
      if (inside > 0) fusion.inner.push_back(port.tape);
      if (inside < readers[port.tape])
        fusion.whole.outputs.push_back({port.tape, own.each * port.rate});
    }
    for (const Port& port : members[i].inputs) {
      Reading& reading = readings[port.tape];
      const uint64_t lead = SaturatedSum(SaturatedProduct(own.lead, port.rate), port.halo);
      reading = {{own.each * port.rate, std::max(reading.demand.lead, lead)}, reading.readers + 1};
    }
  }
  for (const auto& [tape, reading] : readings)
    fusion.whole.inputs.push_back({tape, reading.demand.each, reading.demand.lead});
  std::ranges::sort(fusion.whole.outputs, {}, &Port::tape);
  std::ranges::sort(fusion.inner);
  return fusion;
}

std::vector<size_t> CountReaders(std::span<const Actor> actors, size_t tapes) {
  std::vector<size_t> readers(tapes);
  readers.back() = 1;
  for (const Actor& actor : actors) {
    for (const Port& port : actor.inputs) ++readers[port.tape];
  }
  return readers;
}

uint64_t Firings(const Actor& actor, std::span<const uint64_t> lengths) {
  uint64_t firings = UINT64_MAX;
  for (const Port& port : actor.inputs) {
    const uint64_t length = lengths[port.tape];
    firings = std::min(firings, (length - std::min(length, port.halo)) / port.rate);
  }
  return firings;
}

std::vector<uint64_t> Lengths(std::span<const Actor> actors, size_t tapes, uint64_t input) {
  std::vector<uint64_t> lengths(tapes);
  lengths.front() = input;
  for (const Actor& actor : actors) {
    const uint64_t firings = Firings(actor, lengths);
    for (const Port& port : actor.outputs)
      lengths[port.tape] = SaturatedProduct(firings, port.rate);
  }
  return lengths;
}

uint64_t Yield(std::span<const Actor> actors, size_t tapes, uint64_t input) {
  return Lengths(actors, tapes, input).back();
}

uint64_t Need(std::span<const Actor> actors, size_t tapes, uint64_t output) {
  std::vector<uint64_t> lengths(tapes);
  lengths.back() = output;
  for (size_t i = actors.size(); i-- > 0;) {
    uint64_t firings = 0;
    for (const Port& port : actors[i].outputs)
      firings = std::max(firings, DivideRoundingUp(lengths[port.tape], port.rate));
    for (const Port& port : actors[i].inputs)
      lengths[port.tape] = std::max(lengths[port.tape], port.Reach(firings));
  }
  return lengths.front();
}

}  // namespace clutil::detail::stream
