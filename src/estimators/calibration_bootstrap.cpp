#include "estimators/calibration_bootstrap.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "numerics/linalg.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

/// Each variance is inflated by this share, times the features per simulation.
constexpr double kCovarianceRidge = 0.3;
/// Features that hardly vary are given this share of the mean variance.
constexpr double kLeastVarianceShare = 0.02;
constexpr double kLeastChance = 1e-6;
constexpr double kNegligibleShare = 0.03;
/// A slope is real if its squared length is this many times that of its noise.
constexpr double kSignalToNoise = 4;
/// A direction is identified if its standard error is at most this many steps, so that an interval
/// stays near the range over which the slope was measured.
constexpr double kWidestError = 2;
/// The data misfits if it lies this many times as far as the farthest simulation.
constexpr double kMisfitFactor = 1.5;
/// A last move that changes the residuals by more than this many times chance, in squared length,
/// means that the search had not ended.
constexpr double kLongestLastMove = 3;

/// What is left of each row's squared length after its refit.
std::vector<double> left_over(const Matrix& rows, const Matrix& moves, const Matrix& slopes) {
  Matrix rest = multiply(moves, slopes);
  std::vector<double> lengths(rows.rows());
  for (std::size_t i = 0; i < rows.rows(); ++i) {
    for (std::size_t f = 0; f < rows.columns(); ++f) rest(i, f) -= rows(i, f);
    lengths[i] = squared_length(rest.row(i));
  }
  return lengths;
}

/// origin + sign × row, for each row.
Matrix around(std::span<const double> origin, double sign, Matrix rows) {
  for (std::size_t i = 0; i < rows.rows(); ++i) {
    for (std::size_t j = 0; j < origin.size(); ++j) rows(i, j) = origin[j] + sign * rows(i, j);
  }
  return rows;
}

}  // namespace

Replication::Replication(Discrepancy& discrepancy, std::span<const double> point,
                         const CommonNoise& noise) {
  const Matrix all = discrepancy.each_residual(repeated_row(point), noise);
  std::vector<std::size_t> kept;
  for (std::size_t i = 0; i < all.rows(); ++i) {
    if (!std::isnan(all(i, 0))) kept.push_back(i);
  }
  failures = all.rows() - kept.size();
  if (failures > kept.size()) {
    throw Error(fmt::format("{} of {} simulations failed at the best parameters that were found",
                            failures, all.rows()));
  }
  deviations = Batch(all).select(kept).rows();
  mean = mean_of_replicates(deviations, 1);
  for (std::size_t i = 0; i < deviations.rows(); ++i) {
    for (std::size_t f = 0; f < mean.columns(); ++f) deviations(i, f) -= mean(0, f);
  }
}

ResidualMetric Replication::metric(bool weighted) const {
  const auto count = static_cast<double>(deviations.rows());
  const auto size = static_cast<double>(deviations.columns());
  ResidualMetric result;
  if (weighted) {
    Matrix covariance = gram(deviations);
    for (double& element : covariance.values()) element /= count;
    const double least = kLeastVarianceShare * squared_length(deviations.values()) / count / size;
    for (std::size_t f = 0; f < covariance.rows(); ++f) {
      covariance(f, f) += kCovarianceRidge * size / count * (covariance(f, f) + least);
    }
    result.root = cholesky(covariance);
  }
  result.chance = std::max(squared_length(result(deviations).values()) / count, kLeastChance);
  return result;
}

Refits refit(const LocalModel& model, const ResidualMetric& metric,
             const Replication& replication) {
  const Matrix deviations = metric(replication.deviations);
  const Matrix mean = metric(replication.mean);
  const auto count = static_cast<double>(deviations.rows());

  // Row k of `solver` takes residuals to the number of steps k that would explain them. Noise
  // lengthens a slope without adding to its pull, so it is taken off.
  Matrix solver = model.slopes;
  std::vector<std::size_t> flat;
  for (std::size_t k = 0; k < solver.rows(); ++k) {
    const double signal = squared_length(solver.row(k)) - model.noise[k];
    const double error = std::sqrt(squared_length(multiply(deviations, solver.row(k))) / count);
    const bool identified = signal > kSignalToNoise * model.noise[k] &&
                            error < kWidestError * signal &&
                            signal > kNegligibleShare * metric.step_effect();
    for (double& element : solver.row(k)) element = identified ? element / signal : 0;
    if (!identified) flat.push_back(k);
  }
  solver = transpose(solver);
  const Matrix errors = multiply(deviations, solver);
  const Matrix last_move = multiply(mean, solver);

  Refits refits;
  const double measured = left_over(mean, last_move, model.slopes)[0];
  const std::vector<double> simulated = left_over(deviations, errors, model.slopes);
  const auto as_far = [&](double length) { return length >= measured; };
  refits.p_value = (1.0 + std::count_if(simulated.begin(), simulated.end(), as_far)) / (1 + count);
  const double farthest = *std::max_element(simulated.begin(), simulated.end());
  refits.misfit = measured > kMisfitFactor * farthest + kNegligibleShare * metric.chance;
  refits.settled =
      squared_length(multiply(last_move, model.slopes).values()) < kLongestLastMove * metric.chance;

  // Where the residuals are large, the noise of the slopes would lead the last move astray.
  const double sign = refits.settled && !refits.misfit ? -1 : 0;
  const Matrix estimate = around(model.point, sign, multiply(last_move, model.steps));
  refits.estimate.assign(estimate.values().begin(), estimate.values().end());
  refits.points = around(refits.estimate, -1, multiply(errors, model.steps));
  refits.ridges = around(refits.estimate, 1, Batch(model.steps).select(flat).rows());
  return refits;
}

}  // namespace pushforward
