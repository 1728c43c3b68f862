#pragma once

#include "population/annealer.hpp"

namespace pushforward {

/// Annealing from one wide normal can lose a mode on which the user put a start. This finds the
/// starts at which the density is far above the proposal of `annealer`, which has reached β = 1,
/// anneals again from a small normal around each, and merges the results into it. Returns false if
/// such a start is left unexplored.
bool recover_lost_modes(Annealer& annealer, Ledger& ledger, Random random);

}  // namespace pushforward
