#pragma once

#include <cstddef>
#include <vector>

#include "pushforward/transport/fit.hpp"

namespace pushforward {

struct AffineOptions {
  /// About how many multiplications the fit may cost. It bounds the rank, and decides whether a
  /// dense map is tried in many dimensions. A diagonal map is always tried.
  double work = 1e9;
  /// Coordinates that the map must not mix with others. Their gradients are ignored.
  std::vector<std::size_t> separate;
};

/// The diagonal, low-rank or dense map that does best on held-out draws.
///
/// With gradients it minimises the Fisher divergence from a standard normal (as nutpie does), which
/// recovers a normal target exactly from any d + 1 points, wherever they lie. Without them it
/// maximises the likelihood, with correlations shrunk as held-out draws advise. Throws InputError
/// unless some draw has weight, and all that do are finite.
MapPointer fit_affine_map(const TrainingSet& training, const AffineOptions& options = {});

}  // namespace pushforward
