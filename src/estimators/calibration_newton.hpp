#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "estimators/calibration_distance.hpp"

namespace pushforward {

/// The metric in which residuals are compared.
struct ResidualMetric {
  /// Each row in that metric.
  Matrix operator()(const Matrix& residuals) const;
  /// The squared change in the residuals that a step makes, unless noise calls for more.
  double step_effect() const;

  /// The Cholesky factor of their covariance. Without it, they are compared as they are.
  std::optional<Matrix> root;
  /// The squared length of one simulation's deviation from the mean.
  double chance = 1;
};

/// The residuals near a point, as a linear function of it.
struct LocalModel {
  std::vector<double> point;
  double distance = 0;
  /// Each row is a step from the point. Those of `slopes` are orthogonal: half the change in the
  /// residuals from one step back to one step ahead.
  Matrix steps;
  Matrix slopes;
  /// The part of each slope's squared length that is only the noise of the simulations.
  std::vector<double> noise;
  bool converged = false;
};

/// Minimises the squared residuals by Levenberg and Marquardt's method, from secants.
///
/// The secants' steps turn to the principal directions, and stretch until each spans about two
/// standard errors, or more if its slope is noisy. So the method is blind to units and correlation,
/// it steps over the jumps of discrete noise, and it is linear over just the range of an interval.
/// `noise` has an even number of replicates. `steps` is a first guess at them.
LocalModel descend_by_secants(Discrepancy& discrepancy, const ResidualMetric& metric,
                              const CommonNoise& noise, std::span<const double> units,
                              std::vector<double> point, Matrix steps);

}  // namespace pushforward
