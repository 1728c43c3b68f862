#include "population/pool.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace pushforward {
namespace {

// A step in β is found by bisecting its logarithm, which reaches down to the steps that a
// likelihood calls for if it returns -1e300 for "impossible".
constexpr double kLeastLogStep = -720;
constexpr int kBisections = 14;
// Of the effective size, in a generation that is worth keeping.
constexpr double kLeastShare = 0.01;

}  // namespace

double Pool::ess(double beta) const {
  double sum = 0;
  for (const Cloud& generation : generations_) sum += generation.ess(beta);
  return sum;
}

bool Pool::is_mostly_independent(double beta) const {
  double balance = 0;
  for (const Cloud& generation : generations_)
    balance += (generation.walked ? -1 : 1) * generation.ess(beta);
  return balance > 0;
}

double Pool::next_beta(double beta, double least_ess) const {
  if (ess(1) >= least_ess) return 1;
  double safe = kLeastLogStep;
  double unsafe = std::log1p(-beta);
  if (ess(beta) <= least_ess) return beta;
  for (int round = 0; round < kBisections; ++round) {
    const double middle = (safe + unsafe) / 2;
    (ess(beta + std::exp(middle)) >= least_ess ? safe : unsafe) = middle;
  }
  return beta + std::exp(safe);
}

void Pool::forget(double beta) {
  const double least = kLeastShare * ess(beta);
  std::erase_if(generations_,
                [&](const Cloud& generation) { return generation.ess(beta) < least; });
}

Cloud Pool::merged() const {
  Cloud all;
  for (const Cloud& generation : generations_) all.append(generation);
  return all;
}

std::vector<double> Pool::weights(double beta) const {
  std::vector<double> all;
  for (const Cloud& generation : generations_) {
    const std::vector<double> own = generation.weights(beta);
    const double sum = std::accumulate(own.begin(), own.end(), 0.0);
    const double squares = std::inner_product(own.begin(), own.end(), own.begin(), 0.0);
    for (const double weight : own) all.push_back(weight > 0 ? weight * sum / squares : 0);
  }
  return all;
}

TrainingSet Pool::training(double beta) const {
  constexpr double kLeastWeight = 1e-12;
  TrainingSet training{merged().points, weights(beta)};
  for (const Cloud& generation : generations_) {
    const std::span<double> own =
        std::span(training.weights).subspan(training.log_densities.size(), generation.size());
    const std::size_t top = std::ranges::max_element(own) - own.begin();
    const double log_scale =
        generation.tempered(top, beta) - generation.log_sources[top] - std::log(own[top]);
    for (std::size_t i = 0; i < own.size(); ++i) {
      training.log_densities.push_back(
          own[i] > kLeastWeight ? generation.tempered(i, beta)
                                : generation.log_sources[i] + log_scale + std::log(kLeastWeight));
      own[i] = std::max(own[i], kLeastWeight);
    }
  }
  return training;
}

}  // namespace pushforward
