#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "estimators/optimization_surface.hpp"

namespace pushforward {

/// Where a search ended.
struct SearchEnd : Spot {
  /// Its own test of convergence was met.
  bool converged = false;
};

/// Points of finite height, perhaps fewer than `count`. Throws Error if there are none.
std::vector<Spot> scatter_starts(Surface& surface, std::size_t count, Random random);

/// Where L-BFGS gets to from each start. The searches share their batches. `scales`, unless it is
/// empty, holds a guess at each coordinate's standard deviation.
std::vector<SearchEnd> ascend(Surface& surface, const std::vector<Spot>& starts,
                              std::span<const double> scales = {});

/// Where CMA-ES gets to, which needs no derivatives. Its first steps are about as long as `scales`.
SearchEnd evolve(Surface& surface, const Spot& start, std::span<const double> scales,
                 Random random);

}  // namespace pushforward
