#include "stream/batch_counter.hpp"

#include <algorithm>

namespace clutil::detail::stream {

Batch BatchCounter::Next(uint64_t input) {
  Batch batch{batches_++};
  for (size_t tape = 0; tape < lengths_.size(); ++tape)
    batch.tapes.push_back({kept_[tape], lengths_[tape]});
  kept_.front() = lengths_.front() = input;
  for (size_t i = 0; i < actors_.size(); ++i) {
    const uint64_t fired = Firings(actors_[i], lengths_);
    batch.firings.push_back({fired_[i], fired});
    fired_[i] = fired;
    for (const Port& port : actors_[i].inputs)
      kept_[port.tape] = std::min(kept_[port.tape], fired * port.rate);
    for (const Port& port : actors_[i].outputs)
      kept_[port.tape] = lengths_[port.tape] = fired * port.rate;
  }
  for (size_t tape = 0; tape < lengths_.size(); ++tape) {
    batch.tapes[tape].end = lengths_[tape];
    batch.tapes[tape].kept = kept_[tape];
  }
  return batch;
}

}  // namespace clutil::detail::stream
