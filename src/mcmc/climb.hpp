#pragma once

#include "mcmc/start.hpp"

namespace pushforward {

/// Moves each point of `start` uphill by L-BFGS, in the reference space of its map if it has one,
/// and adds a layer for the curvature that the last steps met. It stops short of a mode, which in a
/// hierarchical model can lie far from the mass. Returns false if it was stopped.
bool climb(const RunPlan& plan, const Proceed& proceed, Start& start);

}  // namespace pushforward
