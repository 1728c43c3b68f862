#include "estimators/calibration_distance.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace pushforward {

double squared_length(std::span<const double> vector) {
  const double total = std::transform_reduce(vector.begin(), vector.end(), vector.begin(), 0.0);
  return std::isnan(total) ? INFINITY : total;
}

Matrix mean_of_replicates(const Matrix& rows, std::size_t points) {
  Matrix mean(points, rows.columns());
  const double share = static_cast<double>(points) / static_cast<double>(rows.rows());
  for (std::size_t i = 0; i < rows.rows(); ++i) {
    for (std::size_t k = 0; k < rows.columns(); ++k) mean(i % points, k) += share * rows(i, k);
  }
  return mean;
}

Discrepancy::Discrepancy(SimulationRuns& runs, const DataFeatures& features)
    : runs_(runs), features_(features) {
  const std::vector<double> flat = flatten(runs.experiment().measured);
  std::vector<Lanes> lanes(flat.size());
  std::transform(flat.begin(), flat.end(), lanes.begin(), Lanes::all);
  Batch measured(1, features.size());
  features.measure(lanes, 1, measured.lanes());
  measured_ = measured.point(0);
}

Matrix Discrepancy::each_residual(const Matrix& points, const CommonNoise& noise) {
  Matrix all(points.rows() * noise.replicates, features_.size());
  runs_.run(points, noise.random, noise.replicates, [&](const SimulatedBlock& block) {
    std::vector<Lanes> features(features_.size());
    features_.measure(block.generated, block.noise.size(), features);
    for (std::size_t lane = 0; lane < block.noise.size(); ++lane) {
      for (std::size_t k = 0; k < features.size(); ++k) {
        all(block.first + lane, k) = features[k][lane] - measured_[k];
      }
    }
  });
  for (std::size_t i = 0; i < all.rows(); ++i) {
    if (std::isfinite(squared_length(all.row(i)))) continue;
    runs_.count_failure();
    std::fill(all.row(i).begin(), all.row(i).end(), NAN);
  }
  return all;
}

Matrix Discrepancy::residuals(const Matrix& points, const CommonNoise& noise) {
  return mean_of_replicates(each_residual(points, noise), points.rows());
}

std::vector<double> Discrepancy::distances(const Matrix& points, const CommonNoise& noise,
                                           Matrix* gradients) {
  const Matrix mean = residuals(points, noise);
  std::vector<double> lengths(points.rows());
  for (std::size_t i = 0; i < lengths.size(); ++i) lengths[i] = squared_length(mean.row(i));
  if (gradients == nullptr) return lengths;

  Matrix each(points.rows() * noise.replicates, points.columns());
  runs_.run(points, noise.random, noise.replicates, [&](const SimulatedBlock& block) {
    Batch residual(block.noise.size(), features_.size());
    for (std::size_t lane = 0; lane < residual.size(); ++lane) {
      residual.set_point(lane, mean.row((block.first + lane) % points.rows()));
    }
    std::vector<Lanes> adjoint(block.generated.size());
    features_.pull_back(block.generated, residual.lanes(), adjoint);
    const auto slopes = block.runner.pull_back(block.points, block.noise, adjoint);
    for (std::size_t lane = 0; lane < residual.size(); ++lane) {
      for (std::size_t j = 0; j < slopes.size(); ++j) {
        each(block.first + lane, j) = 2 * slopes[j][lane];
      }
    }
  });
  *gradients = mean_of_replicates(each, points.rows());
  return lengths;
}

}  // namespace pushforward
