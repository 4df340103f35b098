#include "threads/driver_watch.hpp"

namespace clutil::detail {

DriverWatch::Scope DriverWatch::OpenScope() {
  Enter();
  return Scope(this);
}

void DriverWatch::Enter() {
  const std::scoped_lock lock(mutex_);
  ++scopes_;
  ++answers_;
}

void DriverWatch::Leave() {
  const std::scoped_lock lock(mutex_);
  if (--scopes_ == 0) emptied_.notify_all();
}

DriverWatch::Exposure DriverWatch::Expose() {
  const std::scoped_lock lock(mutex_);
  if (given_up_) throw GivenUp();
  ++exposures_;
  return Exposure(this);
}

void DriverWatch::EndExposure::operator()(DriverWatch* watch) const {
  const std::scoped_lock lock(watch->mutex_);
  --watch->exposures_;
}

bool DriverWatch::GiveUp() {
  const std::scoped_lock lock(mutex_);
  given_up_ = exposures_ == 0;
  return given_up_;
}

void DriverWatch::AwaitThreadsOut() {
  std::unique_lock lock(mutex_);
  emptied_.wait(lock, [&] { return scopes_ == 0; });
}

void DriverWatch::Reset() {
  const std::scoped_lock lock(mutex_);
  given_up_ = false;
}

bool DriverWatch::given_up() const {
  const std::scoped_lock lock(mutex_);
  return given_up_;
}

bool DriverWatch::exposed() const {
  const std::scoped_lock lock(mutex_);
  return exposures_ > 0;
}

uint64_t DriverWatch::answers() const {
  const std::scoped_lock lock(mutex_);
  return answers_;
}

void DriverWatch::ThrowIfGivenUp() const {
  if (given_up()) throw GivenUp();
}

}  // namespace clutil::detail
