#pragma once

// The arithmetic of synchronous dataflow, after Lee and Messerschmitt (1987). It serves filters and
// what is fused from them alike.

#include <cstddef>
#include <cstdint>
#include <map>
#include <span>
#include <vector>

namespace clutil::detail::stream {

/// One end of a tape: a sequence of items with one writer and any number of readers.
struct Port {
  size_t tape = 0;
  uint64_t rate = 1;  ///< The items of one firing.
  uint64_t halo = 0;  ///< Those beyond that it also reads.

  /// The items that so many firings touch.
  uint64_t Reach(uint64_t firings) const { return firings == 0 ? 0 : firings * rate + halo; }
};

/// Anything that fires.
struct Actor {
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  uint64_t firings = 1;  ///< In one round of the whole graph's steady state.
};

/// Actors that follow each other, every writer before its readers, made into one.
struct Fusion {
  /// What some firings of the whole ask of a member or a tape: so many each, and a lead.
  struct Demand {
    uint64_t each = 0;
    uint64_t lead = 0;

    uint64_t For(uint64_t firings) const { return firings * each + lead; }
  };

  Actor whole;
  std::vector<Demand> members;       ///< In firings.
  std::map<size_t, Demand> written;  ///< In items, by tape.
  std::vector<size_t> inner;         ///< Those tapes that members read too.

  /// Whether members must run ahead of the results, for one that peeks.
  bool leads() const;
};

/// `readers` counts, by tape, all of its readers among the actors that the members are some of.
Fusion Fuse(std::span<const Actor> members, std::span<const size_t> readers);
/// Those counts, in which the world outside reads the last tape.
std::vector<size_t> CountReaders(std::span<const Actor> actors, size_t tapes);

/// How often an actor can fire on tapes of these lengths.
uint64_t Firings(const Actor& actor, std::span<const uint64_t> lengths);
/// The items that reach each tape when so many are on the first.
std::vector<uint64_t> Lengths(std::span<const Actor> actors, size_t tapes, uint64_t input);
/// Those that reach the last.
uint64_t Yield(std::span<const Actor> actors, size_t tapes, uint64_t input);
/// The fewest on the first that bring so many to the last.
uint64_t Need(std::span<const Actor> actors, size_t tapes, uint64_t output);

}  // namespace clutil::detail::stream
