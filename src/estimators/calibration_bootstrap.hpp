#pragma once

#include <cstddef>
#include <vector>

#include "estimators/calibration_newton.hpp"

namespace pushforward {

/// The residuals of many simulations at one point.
struct Replication {
  /// Throws Error if most of them fail.
  Replication(Discrepancy& discrepancy, std::span<const double> point, const CommonNoise& noise);

  /// The metric of the inverse covariance, which makes an estimate efficient; or the plain one.
  ResidualMetric metric(bool weighted) const;

  Matrix mean;
  /// From that mean, for each simulation that did not fail.
  Matrix deviations;
  std::size_t failures = 0;
};

/// A parametric bootstrap, in which each refit is one step of Gauss and Newton's method.
struct Refits {
  /// The model's point after the same step, with the noise of many simulations averaged away.
  std::vector<double> estimate;
  /// Each row is the estimate minus one refit's error.
  Matrix points;
  /// Each row is the estimate moved along a direction in which the data cannot tell points apart.
  Matrix ridges;
  double p_value = 0;
  /// The data lies far beyond every simulation.
  bool misfit = false;
  /// The step to the estimate was short enough to trust.
  bool settled = false;
};

/// `replication` is at the model's point, and independent of the one behind the metric.
Refits refit(const LocalModel& model, const ResidualMetric& metric, const Replication& replication);

}  // namespace pushforward
