#pragma once

#include "mcmc/run_plan.hpp"
#include "pushforward/mcmc/chains.hpp"

namespace pushforward {

/// Whether a run whose chains settle in separate modes may pass to the population sampler.
bool may_hand_over(const RunPlan& plan);

/// Samples with a population, which can weigh modes that `chains` cannot move between. The fit is
/// not trusted if it lacks a mode that a chain found. `spent` evaluations are added to its own.
Fit weigh_modes(const RunPlan& plan, const Chains& chains, std::size_t spent);

}  // namespace pushforward
