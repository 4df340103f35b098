#include "fuzz/fuzz.hpp"
#include "scheduler/model_json.hpp"
#include "simulator/simulator.hpp"

// Whatever is read must be safe as a prior, and lead to a model that can be read again.
void Fuzz(std::string_view input) {
  namespace detail = clutil::detail;
  detail::LoopModel model;
  try {
    model = detail::ReadModel(input);
  } catch (const detail::DamagedModel&) {
    return;
  } catch (const detail::NewerModel&) {
    return;
  }
  const detail::Machine machine{
      .items = 20000,
      .devices = {{.name = "cpu", .is_cpu = true, .divisible = true, .items_per_second = 2e5},
                  {.name = "gpu", .items_per_second = 8e5, .link_bytes_per_second = 1e8}}};
  const detail::Simulation run = Simulate(machine, clutil::PinaPolicy(), {.prior = &model});
  Require(run.time < clutil::Seconds(1));
  detail::ReadModel(WriteModel(*run.learned));
}
