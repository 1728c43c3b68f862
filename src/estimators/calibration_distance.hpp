#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "estimators/calibration_features.hpp"
#include "estimators/calibration_runs.hpp"

namespace pushforward {

/// The random numbers that all points of a search share, which make it deterministic.
struct CommonNoise {
  Random random;
  std::size_t replicates = 1;
};

/// How far simulations lie from the measured data. Points and results are rows.
class Discrepancy {
 public:
  Discrepancy(SimulationRuns& runs, const DataFeatures& features);

  const Experiment& experiment() const { return runs_.experiment(); }

  /// Features minus the measured ones, in the order of SimulationRuns::run; NaN where one failed.
  Matrix each_residual(const Matrix& points, const CommonNoise& noise);
  /// Their mean at each point.
  Matrix residuals(const Matrix& points, const CommonNoise& noise);
  /// The squared length of that mean, or +inf; and its pathwise gradient unless that is null.
  std::vector<double> distances(const Matrix& points, const CommonNoise& noise,
                                Matrix* gradients = nullptr);

 private:
  SimulationRuns& runs_;
  const DataFeatures& features_;
  std::vector<double> measured_;
};

/// +inf if an element is NaN.
double squared_length(std::span<const double> vector);
/// Row i is the mean of rows i, i + points, i + 2 points, ...
Matrix mean_of_replicates(const Matrix& rows, std::size_t points);

}  // namespace pushforward
