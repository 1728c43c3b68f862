#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "pushforward/transport/fit.hpp"

namespace pushforward {

/// A training set under its best diagonal map, split for validation.
struct Standardized {
  /// Points and gradients are centred, and multiplied by the root of their share of the part's
  /// weight, so a sum of outer products is a covariance. Separate coordinates and padding are zero.
  struct Part {
    Batch points;
    Batch gradients;
    /// Of the whole set's weight.
    double share = 0;
  };

  std::vector<double> mean;
  std::vector<double> mean_gradient;
  std::vector<double> scales;
  Part kept;
  Part held_out;
};

Standardized standardize(const TrainingSet& training, std::span<const std::size_t> separate);

}  // namespace pushforward
