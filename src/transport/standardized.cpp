#include "transport/standardized.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

constexpr std::size_t kTestEvery = 4;
// A gradient that varies less than this, against its size, says nothing about the curvature.
constexpr double kLeastRelativeVariance = 1e-24;

struct WeightedMoments {
  std::vector<double> mean;
  std::vector<double> variance;
};

// For each coordinate j, the sum over the points of their share times term(value, j).
template <class Term>
std::vector<double> sum_by_share(const Batch& batch, std::span<const Lanes> shares,
                                 const Term& term) {
  std::vector<Lanes> sums(batch.dimension());
  for (std::size_t b = 0; b < batch.blocks(); ++b) {
    const Lanes share = shares[b];
    const std::span<const Lanes> block = batch.block(b);
    for (std::size_t j = 0; j < sums.size(); ++j) {
      const Lanes values = block[j];
      Lanes sum = sums[j];
      for (std::size_t i = 0; i < kLanes; ++i) {
        const double product = share[i] * term(values[i], j);
        sum[i] += share[i] > 0 ? product : 0;
      }
      sums[j] = sum;
    }
  }
  std::vector<double> totals;
  totals.reserve(sums.size());
  for (const Lanes& sum : sums) totals.push_back(std::reduce(sum.values.begin(), sum.values.end()));
  return totals;
}

WeightedMoments moments_by_share(const Batch& batch, std::span<const Lanes> shares) {
  WeightedMoments moments;
  moments.mean = sum_by_share(batch, shares, [](double value, std::size_t) { return value; });
  moments.variance = sum_by_share(batch, shares, [&](double value, std::size_t j) {
    return (value - moments.mean[j]) * (value - moments.mean[j]);
  });
  for (std::size_t j = 0; j < batch.dimension(); ++j) {
    const double mean = moments.mean[j];
    if (!std::isfinite(mean)) {
      throw InputError("a map cannot learn from numbers that are not finite");
    }
    if (moments.variance[j] < kLeastRelativeVariance * mean * mean) moments.variance[j] = 0;
  }
  return moments;
}

std::vector<Lanes> shares_of_weight(const TrainingSet& training) {
  const std::vector<double>& weights = training.weights;
  const std::size_t count = training.draws.size();
  const double total = weights.empty() ? count : std::reduce(weights.begin(), weights.end());
  if (!(total > 0) || std::isinf(total)) throw InputError("a map needs draws with some weight");
  std::vector<Lanes> shares(blocks_for(count));
  for (std::size_t i = 0; i < count; ++i) {
    shares[i / kLanes][i % kLanes] = (weights.empty() ? 1 : weights[i]) / total;
  }
  return shares;
}

// The scale that makes a coordinate vary as much as its gradient does, or else gives it variance 1.
double balancing_scale(double variance, double gradient_variance) {
  const double balanced = std::sqrt(std::sqrt(variance) / std::sqrt(gradient_variance));
  if (std::isnormal(balanced)) return balanced;
  return std::isnormal(variance) ? std::sqrt(variance) : 1;
}

Batch gather_scaled(const Batch& source, std::span<const std::size_t> indices,
                    std::span<const double> roots, std::span<const double> centre,
                    std::span<const double> factors) {
  Batch result(indices.size(), centre.size());
  for (std::size_t k = 0; k < indices.size(); ++k) {
    const Lanes* from = source.block(indices[k] / kLanes).data();
    Lanes* to = result.block(k / kLanes).data();
    const std::size_t lane = indices[k] % kLanes;
    for (std::size_t j = 0; j < centre.size(); ++j) {
      to[j][k % kLanes] = (from[j][lane] - centre[j]) * factors[j] * roots[k];
    }
  }
  return result;
}

}  // namespace

Standardized standardize(const TrainingSet& training, std::span<const std::size_t> separate) {
  const std::size_t dimension = training.draws.dimension();
  const bool with_gradients = training.gradients.size() > 0;
  const std::vector<Lanes> shares = shares_of_weight(training);
  const WeightedMoments draws = moments_by_share(training.draws, shares);
  WeightedMoments gradients{std::vector(dimension, 0.0), std::vector(dimension, 0.0)};
  if (with_gradients) gradients = moments_by_share(training.gradients, shares);
  for (const std::size_t j : separate) gradients.mean[j] = gradients.variance[j] = 0;

  Standardized result{.mean = draws.mean, .mean_gradient = gradients.mean};
  std::vector<double> point_factors;
  for (std::size_t j = 0; j < dimension; ++j) {
    result.scales.push_back(balancing_scale(draws.variance[j], gradients.variance[j]));
    point_factors.push_back(1 / result.scales[j]);
  }
  std::vector<double> gradient_factors = result.scales;
  for (const std::size_t j : separate) point_factors[j] = gradient_factors[j] = 0;

  for (const bool held_out : {false, true}) {
    Standardized::Part& part = held_out ? result.held_out : result.kept;
    std::vector<std::size_t> indices;
    std::vector<double> roots;
    for (std::size_t i = 0; i < training.draws.size(); ++i) {
      const double share = shares[i / kLanes][i % kLanes];
      if (share == 0 || ((i + 1) % kTestEvery == 0) != held_out) continue;
      indices.push_back(i);
      roots.push_back(share);
      part.share += share;
    }
    for (double& root : roots) root = std::sqrt(root / part.share);
    part.points = gather_scaled(training.draws, indices, roots, result.mean, point_factors);
    if (!with_gradients) continue;
    part.gradients =
        gather_scaled(training.gradients, indices, roots, gradients.mean, gradient_factors);
  }
  return result;
}

}  // namespace pushforward
