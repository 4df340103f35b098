#include "clutil/src/executor/tether.hpp"

namespace clutil::detail {

Tether::Grip Tether::Hold() {
  Take();
  return Grip(this);
}

void Tether::Take() {
  const std::scoped_lock lock(mutex_);
  ++grips_;
}

void Tether::Let() {
  const std::scoped_lock lock(mutex_);
  if (--grips_ == 0 && cut_) let_go_.notify_all();
}

Tether::Exposure Tether::Expose() {
  const std::scoped_lock lock(mutex_);
  if (cut_) throw GivenUp();
  ++exposures_;
  return Exposure(this);
}

void Tether::Cover::operator()(Tether* tether) const {
  const std::scoped_lock lock(tether->mutex_);
  --tether->exposures_;
}

bool Tether::Cut() {
  const std::scoped_lock lock(mutex_);
  cut_ = exposures_ == 0;
  return cut_;
}

void Tether::AwaitLetGo() {
  std::unique_lock lock(mutex_);
  let_go_.wait(lock, [&] { return grips_ == 0; });
}

void Tether::Mend() {
  const std::scoped_lock lock(mutex_);
  cut_ = false;
}

bool Tether::cut() const {
  const std::scoped_lock lock(mutex_);
  return cut_;
}

bool Tether::exposed() const {
  const std::scoped_lock lock(mutex_);
  return exposures_ > 0;
}

void Tether::ThrowIfCut() const {
  if (cut()) throw GivenUp();
}

}  // namespace clutil::detail
