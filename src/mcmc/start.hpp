#pragma once

#include <optional>

#include "mcmc/run_plan.hpp"
#include "pushforward/mcmc/chains.hpp"

namespace pushforward {

struct Start {
  std::shared_ptr<const Target> target;
  /// One for each warm-up chain, each with a finite density and gradient.
  Batch points;
  MapPointer map;
  Tally tally;
};

/// Scatters points, and where there is a gradient climbs from each towards the mass. Returns
/// nothing if it was stopped. Throws Error, with the target's explanation, if no point will do.
std::optional<Start> find_start(const RunPlan& plan, const Proceed& proceed);

}  // namespace pushforward
