#include "diagnostics/weighted.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <vector>

#include "pushforward/diagnostics/ess.hpp"

namespace pushforward {
namespace {

/// A generalised Pareto distribution cannot be fitted to a shorter tail.
constexpr std::size_t kMinParetoTail = 5;

struct WeightedQuantile {
  double value;
  double ess;  ///< For the probability of lying below it.
};

/// The first value at which the cumulative weight reaches `probability`.
WeightedQuantile weighted_quantile(const SortedValues& sorted, std::span<const double> weights,
                                   double probability) {
  double mass = 0;
  double value = sorted.values.front();
  double variance = 0;
  for (std::size_t i = 0; i < sorted.values.size(); ++i) {
    const double weight = weights[sorted.origins[i]];
    const bool below = mass < probability;
    if (below) value = sorted.values[i];
    const double error = weight * ((below ? 1 : 0) - probability);
    variance += error * error;
    mass += weight;
  }
  return {value, probability * (1 - probability) / variance};
}

double mean_log1p(std::span<const double> excesses, double theta) {
  double sum = 0;
  for (const double excess : excesses) sum += std::log1p(-theta * excess);
  return sum / static_cast<double>(excesses.size());
}

/// Zhang and Stephens (2009): the posterior mean of θ = -k/σ on a grid, then k at that θ.
/// `excesses` are positive and increasing.
double pareto_shape(std::span<const double> excesses) {
  const auto count = static_cast<double>(excesses.size());
  const double quartile = excesses[(excesses.size() + 2) / 4 - 1];
  std::vector<double> thetas(30 + static_cast<std::size_t>(std::sqrt(count)));
  std::vector<double> log_likelihoods;
  for (std::size_t j = 0; j < thetas.size(); ++j) {
    thetas[j] = 1 / excesses.back() + (1 - std::sqrt(thetas.size() / (j + 0.5))) / (3 * quartile);
    const double k = mean_log1p(excesses, thetas[j]);
    log_likelihoods.push_back(count * (std::log(-thetas[j] / k) - k - 1));
  }
  const double top = *std::max_element(log_likelihoods.begin(), log_likelihoods.end());
  double mass = 0;
  double theta = 0;
  for (std::size_t j = 0; j < thetas.size(); ++j) {
    const double weight = std::exp(log_likelihoods[j] - top);
    mass += weight;
    theta += weight * thetas[j];
  }
  // Vehtari et al. shrink k towards 0.5 with the weight of 10 draws.
  return (count * mean_log1p(excesses, theta / mass) + 10 * 0.5) / (count + 10);
}

}  // namespace

// Standard errors are those of a self-normalised mean: Σ w² (f - E f)².
SummaryRow summarize_weighted(const SortedValues& sorted, std::span<const double> weights) {
  const auto sum_over_draws = [&](const auto& term) {
    double sum = 0;
    for (std::size_t i = 0; i < sorted.values.size(); ++i) {
      sum += term(sorted.values[i], weights[sorted.origins[i]]);
    }
    return sum;
  };
  SummaryRow row{.r_hat = NAN};
  row.mean = sum_over_draws([](double x, double w) { return w * x; });
  const double range = sorted.values.back() - sorted.values.front();
  const auto square = [&](double x) { return std::pow((x - row.mean) / range, 2); };
  const double variance = sum_over_draws([&](double x, double w) { return w * square(x); });
  row.ess_bulk = 1 / sum_over_draws([](double /*x*/, double w) { return w * w; });
  row.sd = range * std::sqrt(variance / (1 - 1 / row.ess_bulk));
  row.mcse_mean =
      range * std::sqrt(sum_over_draws([&](double x, double w) { return w * w * square(x); }));
  const double variance_of_variance =
      sum_over_draws([&](double x, double w) { return std::pow(w * (square(x) - variance), 2); });
  row.mcse_sd = range * std::sqrt(variance_of_variance / (4 * variance));

  const WeightedQuantile low = weighted_quantile(sorted, weights, 0.05);
  const WeightedQuantile high = weighted_quantile(sorted, weights, 0.95);
  row.q05 = low.value;
  row.q50 = weighted_quantile(sorted, weights, 0.5).value;
  row.q95 = high.value;
  row.ess_tail = std::min(low.ess, high.ess);
  return row;
}

double ess_of_weights(std::span<const double> weights) {
  double largest = 0;
  for (const double weight : weights) largest = std::max(largest, weight);
  if (largest == 0) return 0;
  double sum = 0;
  double squares = 0;
  for (const double weight : weights) {
    sum += weight / largest;
    squares += weight / largest * (weight / largest);
  }
  return sum * sum / squares;
}

double pareto_k(std::span<const double> weights) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const auto count = static_cast<double>(weights.size());
  const auto tail = static_cast<std::size_t>(std::min(count / 5, 3 * std::sqrt(count)));
  if (tail < kMinParetoTail) return kInfinity;
  std::vector<double> largest(tail + 1);
  std::partial_sort_copy(weights.begin(), weights.end(), largest.begin(), largest.end(),
                         std::greater());
  const double threshold = largest.back();
  std::vector<double> excesses;
  for (std::size_t i = tail; i-- > 0;) {
    if (largest[i] > threshold) excesses.push_back((largest[i] - threshold) / largest.front());
  }
  if (excesses.size() < kMinParetoTail) {
    const bool level = threshold > 0 && largest.front() < 2 * threshold;
    return level ? -kInfinity : kInfinity;
  }
  const double shape = pareto_shape(excesses);
  return std::isnan(shape) ? kInfinity : shape;
}

}  // namespace pushforward
