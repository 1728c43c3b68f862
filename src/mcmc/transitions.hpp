#pragma once

#include <span>

#include "mcmc/block.hpp"
#include "mcmc/reference_density.hpp"

namespace pushforward {

/// Blocks that are evaluated together: one of a model's, or all of a black box's.
struct Team {
  std::span<ChainBlock> blocks;
  ReferenceDensity& density;
  /// The number of transitions before this one.
  std::size_t transition = 0;
};

/// Each moves every chain of the team once.
void move_chains(const RandomWalk& kernel, Team& team);
void move_chains(const Independence& kernel, Team& team);
void move_chains(const DelayedRejection& kernel, Team& team);
void move_chains(const CoordinateSweep& kernel, Team& team);
void move_chains(const CustomProposal& kernel, Team& team);
void move_chains(const Hamiltonian& kernel, Team& team);
void move_chains(const Nuts& kernel, Team& team);

/// Fills `trace` with every `thin`th draw of NUTS. Unlike repeated move_chains, it lets a chain
/// start its next trajectory while others finish theirs.
void run_nuts(const Nuts& kernel, Team& team, std::size_t thin, Trace& trace);

/// Moves each asking chain to its proposal with probability min{1, exp(log_ratio)}, or 0 for NaN.
/// Afterwards, those that stayed are the ones asking.
void accept_or_reject(ChainBlock& block, const Lanes& log_ratio);

}  // namespace pushforward
