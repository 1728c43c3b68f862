#include "transport/training.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>

#include "pushforward/numerics/error.hpp"
#include "transport/columns.hpp"
#include "transport/value_loss.hpp"

namespace pushforward {
namespace {

constexpr std::size_t kHoldOutEvery = 4;
constexpr std::size_t kFewestDraws = 8;
// Draws lighter than this share of the mean weight are thinned even when there is room for them.
constexpr double kLightWeight = 0.02;

Batch select_padded(const Batch& batch, std::vector<std::size_t> indices) {
  const std::size_t count = indices.size();
  if (count > 0) indices.resize(blocks_for(count) * kLanes, indices[0]);
  Batch selected = batch.select(indices);
  selected.resize(count);
  return selected;
}

std::vector<double> weights_or_ones(const TrainingSet& training) {
  if (training.weights.empty()) return std::vector<double>(training.draws.size(), 1);
  return training.weights;
}

// The weight from which a draw is sure to be kept, so that about `most` are.
double sure_weight(std::span<const double> weights, std::size_t most) {
  constexpr int kRefinements = 8;
  double sure = std::accumulate(weights.begin(), weights.end(), 0.0) / most;
  const double least = kLightWeight * sure;
  for (int round = 0; round < kRefinements; ++round) {
    double expected = 0;
    for (const double weight : weights) expected += std::min(weight, sure);
    sure = std::max(least, expected / most);
  }
  return sure;
}

// Keeps each draw with a probability in proportion to its claim.
TrainingSet thinned_by(const TrainingSet& training, std::span<const double> claims,
                       std::size_t most) {
  const double sure = sure_weight(claims, most);
  TrainingSet kept;
  std::vector<std::size_t> indices;
  double position = 0;
  for (std::size_t i = 0; i < claims.size(); ++i) {
    // Multiples of the golden ratio spread evenly, and fall in step with no number of chains.
    position += std::numbers::phi - 1;
    if (position >= 1) --position;
    if (!(claims[i] > sure * position)) continue;
    indices.push_back(i);
    const double weight = training.weights.empty() ? 1 : training.weights[i];
    kept.weights.push_back(weight * std::max(1.0, sure / claims[i]));
    if (!training.log_densities.empty()) kept.log_densities.push_back(training.log_densities[i]);
  }
  const double total = std::accumulate(kept.weights.begin(), kept.weights.end(), 0.0);
  for (double& weight : kept.weights) weight /= total;
  kept.draws = select_padded(training.draws, indices);
  if (training.gradients.size() > 0) kept.gradients = select_padded(training.gradients, indices);
  return kept;
}

Split split_by(const TrainingSet& training, std::vector<double> claims, std::size_t most) {
  std::vector<double> held_out(claims.size());
  for (std::size_t i = kHoldOutEvery - 1; i < claims.size(); i += kHoldOutEvery) {
    std::swap(claims[i], held_out[i]);
  }
  return {thinned_by(training, claims, most), thinned_by(training, held_out, most)};
}

}  // namespace

void check_training(const TrainingSet& training) {
  const Batch& draws = training.draws;
  const auto check_count = [&](std::size_t count, std::string_view what) {
    if (count == 0 || count == draws.size()) return;
    throw InputError(fmt::format("there are {} draws but {} {}", draws.size(), count, what));
  };
  check_count(training.weights.size(), "weights");
  check_count(training.log_densities.size(), "log densities");
  check_count(training.gradients.size(), "gradients");

  const std::vector<double> weights = weights_or_ones(training);
  std::array<std::size_t, 2> counts{};
  for (std::size_t i = 0; i < draws.size(); ++i) {
    if (!(weights[i] >= 0 && std::isfinite(weights[i]))) {
      throw InputError(fmt::format("the weight of draw {} is {}", i + 1, weights[i]));
    }
    if (weights[i] == 0) continue;
    ++counts[i % kHoldOutEvery == kHoldOutEvery - 1];
    bool finite = training.log_densities.empty() || std::isfinite(training.log_densities[i]);
    for (std::size_t j = 0; j < draws.dimension(); ++j) finite &= std::isfinite(draws(i, j));
    if (!finite) throw InputError(fmt::format("draw {} or its log density is not finite", i + 1));
  }
  if (draws.dimension() == 0 || counts[0] + counts[1] < kFewestDraws) {
    throw InputError(fmt::format("a map needs at least one coordinate and {} draws", kFewestDraws));
  }
}

TrainingSet thinned(const TrainingSet& training, std::size_t most) {
  return thinned_by(training, weights_or_ones(training), most);
}

double effective_size(const TrainingSet& training) {
  const std::vector<double>& weights = training.weights;
  if (weights.empty()) return 0;
  return 1 / std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
}

TrainingSet pushed(TrainingSet training, const TransportMap& map) {
  const std::vector<double> log_determinants =
      training.gradients.size() > 0 ? map_forward(map, training.draws, training.gradients)
                                    : map_forward(map, training.draws);
  for (std::size_t i = 0; i < training.log_densities.size(); ++i) {
    training.log_densities[i] -= log_determinants[i];
  }
  return training;
}

Split split(const TrainingSet& training, std::size_t most) {
  return split_by(training, weights_or_ones(training), most);
}

Split split_with_spills(const TrainingSet& training, std::size_t most,
                        std::span<const double> log_q) {
  TrainingSet values{{}, training.weights, training.log_densities};
  const double total = std::accumulate(values.weights.begin(), values.weights.end(), 0.0);
  for (double& weight : values.weights) weight /= total;
  const ValueLoss loss(values);
  const double constant = loss.constant(log_q);
  std::vector<double> claims = values.weights;
  for (std::size_t i = 0; i < claims.size(); ++i) {
    if (claims[i] > 0) claims[i] += std::max(loss.at(i, log_q[i] + constant).slope, 0.0);
  }
  Split data = split_by(training, std::move(claims), most);
  data.shows_spills = true;
  return data;
}

Score::Score(const LearnedDensity& density, const Split& data)
    : losses_(density.log_density(data.held_out.draws)), weights_(data.held_out.weights) {
  if (!data.shows_spills) {
    for (std::size_t i = 0; i < losses_.size(); ++i) losses_[i] *= -weights_[i];
    return;
  }
  const ValueLoss loss(data.held_out);
  const double constant = loss.constant(losses_);
  for (std::size_t i = 0; i < losses_.size(); ++i)
    losses_[i] = loss.at(i, losses_[i] + constant).loss;
}

double Score::gain_over(const Score& other, double errors) const {
  double gain = 0;
  for (std::size_t i = 0; i < weights_.size(); ++i) gain += other.losses_[i] - losses_[i];
  double variance = 0;
  for (std::size_t i = 0; i < weights_.size(); ++i) {
    const double deviation = other.losses_[i] - losses_[i] - weights_[i] * gain;
    variance += deviation * deviation;
  }
  gain -= errors * std::sqrt(variance);
  return std::isnan(gain) ? -std::numeric_limits<double>::infinity() : gain;
}

MeansAndScales means_and_scales(const TrainingSet& training) {
  const Column weights = as_column(training.weights);
  const Column ones(weights.size(), Lanes::all(1));
  MeansAndScales result;
  for (std::size_t j = 0; j < training.draws.dimension(); ++j) {
    Column column = column_of(training.draws, j);
    const double mean = column_dot(column, weights);
    lane_algebra::add_multiple(Lanes::all(-mean), ones, column);
    const double scale = std::sqrt(column_dot(column_product(column, column), weights));
    result.means.push_back(mean);
    result.scales.push_back(scale > 0 ? scale : 1);
  }
  return result;
}

}  // namespace pushforward
