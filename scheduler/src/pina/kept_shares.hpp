#pragma once

#include "scheduler/pina/shares.hpp"

namespace clutil::detail {

/// Whether a loop over `Array`s had better be handed out chunk by chunk: it is so long that moving
/// its data hardly counts, and its items are not known to cost alike. A device that is not measured
/// counts as the fastest that is.
bool GainsByScattering(const LoopState& loop, const LoopModel& model, const Step& step);

/// For a loop whose data stays on the devices: the shares that suit its whole `step`, of which it
/// is the current loop. The devices keep the indices that they have until the time lost by that,
/// which is counted in `model.regret`, reaches the cost of moving the data.
Shares SharesToKeep(const LoopState& loop, LoopModel& model, Step& step);

}  // namespace clutil::detail
