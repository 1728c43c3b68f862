#pragma once

#include <cstddef>
#include <vector>

#include "population/cloud.hpp"
#include "pushforward/transport/fit.hpp"

namespace pushforward {

/// Every generation of points that still says something about π_β. Each is weighted on its own,
/// and counts for its effective size, so no source need be normalised or evaluated again.
/// Persistent sampling (Karamanis and Seljak, 2024) reuses generations in the same spirit.
class Pool {
 public:
  /// Whether most of the weight is that of independent draws, not of Markov chains.
  bool is_mostly_independent(double beta) const;

  void add(Cloud generation) { generations_.push_back(std::move(generation)); }
  std::vector<Cloud>& generations() { return generations_; }

  double ess(double beta) const;
  /// The largest β from `beta` to 1 at which the effective size is still `least_ess`.
  double next_beta(double beta, double least_ess) const;
  /// Drops the generations that π_β has left behind.
  void forget(double beta);

  /// All points, and their weights under π_β.
  Cloud merged() const;
  std::vector<double> weights(double beta) const;
  /// No weight is zero: where π_β is negligible it is raised, to what gives a negligible weight.
  TrainingSet training(double beta) const;

 private:
  std::vector<Cloud> generations_;
};

}  // namespace pushforward
