#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "transport/framed.hpp"

namespace pushforward {

/// A mixture of framed maps, in the form that can be fitted further.
struct MapMixture {
  std::vector<FramedMap> maps;
  /// They sum to about 1.
  std::vector<double> weights;

  /// Each component gets at least about `least_weight`.
  LearnedDensity density(double tail_share, double least_weight = 0) const;
};

struct MixtureEffort {
  Search search = Search::kNone;
  /// If above 1, mixtures of other sizes up to this are tried too.
  std::size_t max_components = 1;
  /// Lighter components are dropped.
  double negligible_weight = 1e-4;
  /// Of each component.
  std::size_t most_draws = 0;
  /// The weights are importance weights, and none is zero: see split_with_spills.
  bool shows_spills = false;
  std::uint64_t seed = 0;
};

/// A round of EM from `start`, in which each component learns from its share of the draws and of
/// their log densities; or a mixture grown from other clusters, if that wins on held-out draws.
/// A mode of `start` is never lost for being light, unless it is negligible.
MapMixture improve(const MapMixture& start, const TrainingSet& training,
                   const MixtureEffort& effort);

}  // namespace pushforward
