#pragma once

#include <cstddef>
#include <vector>

#include "pushforward/numerics/batch.hpp"
#include "pushforward/transport/map.hpp"

namespace pushforward {

/// What a map learns from. Every fourth draw is held out to judge it, so draws that are stored a
/// sweep of the chains at a time hold out whole chains. All but `draws` may be empty.
struct TrainingSet {
  Batch draws;
  /// Non-negative, on any scale.
  std::vector<double> weights;
  /// The target's log density at each draw, up to one constant.
  std::vector<double> log_densities;
  /// Its gradient at each draw.
  Batch gradients;
};

struct MapOptions {
  /// Coordinates that others are likely to depend on. They are tried first, and alone where the
  /// budget does not reach to every pair of coordinates.
  std::vector<std::size_t> parents;
  /// About how many multiplications the nonlinear layers may cost to fit: a nanosecond buys three.
  double work = 1e9;
  /// What a nonlinear layer must gain on held-out draws, in nats per draw, to be worth its cost.
  double least_gain = 0.05;
  /// The draws count as this share of as many independent ones.
  double independence = 1;
  /// Coordinates that the map must not mix with others. If there are any, it stays affine.
  std::vector<std::size_t> separate;
};

/// The map that best carries the draws to a standard normal: an affine one, after as many
/// nonlinear layers as win on held-out draws. Those are sparse triangular maps and, as far as the
/// budget reaches, margins and triangular maps along learned axes. Throws InputError for unusable
/// draws.
MapPointer fit_map(const TrainingSet& training, const MapOptions& options = {});

}  // namespace pushforward
