#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "pushforward/transport/fit.hpp"

namespace pushforward {

/// The loss Σ w (exp(-δ) + δ), where δ = log π - log q - c at each draw and the constant c is free.
/// Like the negative log likelihood it estimates KL(π, q), but its noise vanishes as q nears π, and
/// it is least at q = π even if the draws miss part of π.
///
/// The term w exp(-δ) is the mass of q that a draw stands for, which holds where π is almost zero.
/// So draws of almost no weight show where q spills over.
class ValueLoss {
 public:
  /// The weights sum to 1.
  explicit ValueLoss(const TrainingSet& training);

  struct Share {
    double loss;
    /// In log q.
    double slope;
  };
  /// One draw's, less what does not depend on q. `fitted` is log q + c.
  Share at(std::size_t draw, double fitted) const {
    const auto& [weight, log_volume, log_cap] = draws_[draw];
    const double log_mass = fitted + log_volume;
    const double mass = std::exp(std::min(log_mass, log_cap));
    return {mass * (1 + std::max(log_mass - log_cap, 0.0)) - weight * log_mass, mass - weight};
  }

  /// The best c.
  double constant(std::span<const double> log_q) const;

 private:
  struct Draw {
    double weight;
    double log_volume;
    /// Beyond this mass the loss goes on as a line, so that no one draw can rule it.
    double log_cap;
  };
  std::vector<Draw> draws_;
};

}  // namespace pushforward
