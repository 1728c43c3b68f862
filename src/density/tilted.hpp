#pragma once

#include <cstddef>
#include <functional>
#include <vector>

#include "pushforward/density/boosting.hpp"

namespace pushforward {

/// The density proportional to exp(log weight) × start. Its draws are weighted draws of the start
/// while those are efficient, and otherwise come from sample_population, which anneals.
struct Tilted {
  StartPointer start;
  std::function<std::vector<double>(const Batch&)> log_weights;
};

/// It refers to `density`.
Tilted as_tilted(const Boosted& density);

/// About `count` weighted draws, or fewer if they come from annealing.
Examples weighted_draws(const Tilted& tilted, std::size_t count, Random random);

/// Draws until the error is at most `tolerance`, or a limit is reached. Throws Error if annealing
/// is needed and fails.
Normaliser estimate_normaliser(const Tilted& tilted, double tolerance, Random random);

/// Thins weighted draws by rejection. Throws Error if annealing is needed and cannot be trusted.
Batch independent_draws(const Tilted& tilted, const Normaliser& normaliser, std::size_t count,
                        Random random);

}  // namespace pushforward
