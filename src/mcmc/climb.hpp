#pragma once

#include "mcmc/start.hpp"

namespace pushforward {

/// Moves each point of `start` uphill by L-BFGS, and fits its map to the curvature that the last
/// steps met. It stops well short of a mode, which in a hierarchical model can lie far from the
/// mass. Returns false if it was stopped.
bool climb(const RunPlan& plan, const Proceed& proceed, Start& start);

}  // namespace pushforward
