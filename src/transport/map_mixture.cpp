#include "transport/map_mixture.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "numerics/linalg.hpp"
#include "pushforward/numerics/threads.hpp"
#include "pushforward/transport/gaussian_mixture.hpp"

namespace pushforward {
namespace {

// In nats per draw: what a component must gain, since it slows every later fit.
constexpr double kComponentCost = 0.004;
// A component is a mode of its own if, at its centre, it is this many nats above a rival mixture.
constexpr double kModeContrast = 1;
constexpr std::size_t kModeProbes = 32;
// A component is light below this share of the mean weight. It then keeps its frame; and it goes if
// its mean responsibility for its own draws is so low that others plainly cover them.
constexpr double kLightShare = 0.3;
constexpr double kLeastOwnership = 0.3;
constexpr double kDrawsPerEffectiveDraw = 3;
// The share of its variance that a component keeps when it follows one draw.
constexpr double kKeptVariance = 0.7;

// The effective draws below which a component keeps its shape.
double fewest_to_refit(std::size_t dimension) { return 6 + 1.5 * dimension; }

// Moves a Gaussian to the mean of a few draws, and its size part of the way to theirs.
void follow(FramedMap& map, const TrainingSet& few) {
  if (!map.rows.empty() || few.weights.empty()) return;
  map.origin = means_and_scales(few).means;
  const Batch z = map.in_frame(few.draws);
  double variance = 0;
  for (std::size_t i = 0; i < z.size(); ++i) {
    for (const double value : z.point(i))
      variance += few.weights[i] * value * value / z.dimension();
  }
  const double scale = std::sqrt(variance + kKeptVariance / effective_size(few));
  for (double& element : map.frame.values()) element /= scale;
}

MapMixture without_negligible(MapMixture mixture, double negligible_weight) {
  const double total = std::accumulate(mixture.weights.begin(), mixture.weights.end(), 0.0);
  MapMixture kept;
  for (std::size_t k = 0; k < mixture.maps.size(); ++k) {
    if (!(mixture.weights[k] > negligible_weight * total)) continue;
    kept.maps.push_back(std::move(mixture.maps[k]));
    kept.weights.push_back(mixture.weights[k] / total);
  }
  return kept;
}

Split split_for(const LearnedDensity& density, const TrainingSet& training, std::size_t most,
                const MixtureEffort& effort) {
  if (!effort.shows_spills) return split(training, most);
  return split_with_spills(training, most, density.log_density(training.draws));
}

MapMixture em_round(MapMixture mixture, const TrainingSet& training, const MixtureEffort& effort) {
  const Batch shares = mixture.density(0).responsibilities(training.draws);
  const double light_weight =
      kLightShare / mixture.maps.size() *
      std::accumulate(training.weights.begin(), training.weights.end(), 0.0);
  parallel_for(mixture.maps.size(), [&](std::size_t k) {
    TrainingSet own = training;
    for (std::size_t i = 0; i < own.weights.size(); ++i) own.weights[i] *= shares(i, k);
    for (std::size_t i = 0; i < own.log_densities.size(); ++i) {
      own.log_densities[i] += std::log(shares(i, k));
    }
    const double weight = std::accumulate(own.weights.begin(), own.weights.end(), 0.0);
    double squares = 0;
    double ownership = 0;
    for (std::size_t i = 0; i < own.weights.size(); ++i) {
      squares += std::pow(own.weights[i] / weight, 2);
      ownership += own.weights[i] / weight * shares(i, k);
    }
    const bool light = weight < light_weight;
    mixture.weights[k] = light && ownership < kLeastOwnership ? 0 : weight;
    if (!(mixture.weights[k] > 0)) return;
    const auto most = static_cast<std::size_t>(
        std::min<double>(effort.most_draws, kDrawsPerEffectiveDraw / squares));
    const Split data = split_for(mixture.maps[k].density(0), own, most, effort);
    if (effective_size(data.fit) < fewest_to_refit(own.draws.dimension())) {
      follow(mixture.maps[k], thinned(own, effort.most_draws));
      return;
    }
    mixture.maps[k].heaviness = mixture.maps[k].heaviness.value_or(0);
    mixture.maps[k] = improve(mixture.maps[k], data,
                              light ? std::min(effort.search, Search::kTerms) : effort.search);
  });
  return without_negligible(std::move(mixture), effort.negligible_weight);
}

MapMixture clusters_of(const TrainingSet& training, const MixtureOptions& options) {
  const GaussianMixture gaussians = fit_gaussian_mixture(training.draws, training.weights, options);
  MapMixture mixture;
  for (const auto& [weight, mean, factor] : gaussians.components()) {
    mixture.maps.push_back({mean, solve_lower(factor, identity_matrix(mean.size())), {}});
    mixture.weights.push_back(weight);
  }
  return mixture;
}

// Held-out draws say little about a light mode, so a rival can win without it.
MapMixture with_modes_of(const MapMixture& old, MapMixture rival) {
  const LearnedDensity rival_density = rival.density(0);
  for (std::size_t k = 0; k < old.maps.size(); ++k) {
    const LearnedDensity component = old.maps[k].density(0);
    const Batch probes = component.sample(kModeProbes, Random{});
    const std::vector<double> own = component.log_density(probes);
    std::vector<double> contrasts = rival_density.log_density(probes);
    for (std::size_t i = 0; i < kModeProbes; ++i) {
      contrasts[i] = own[i] + std::log(old.weights[k]) - contrasts[i];
    }

    if (std::accumulate(contrasts.begin(), contrasts.end(), 0.0) < kModeContrast * kModeProbes) {
      continue;
    }
    rival.maps.push_back(old.maps[k]);
    rival.weights.push_back(old.weights[k]);
  }
  return without_negligible(std::move(rival), 0);
}

}  // namespace

LearnedDensity MapMixture::density(double tail_share, double least_weight) const {
  std::vector<LearnedDensity::Component> components;
  components.reserve(maps.size());
  for (std::size_t k = 0; k < maps.size(); ++k) {
    components.push_back(
        {std::max(weights[k], least_weight), maps[k].map(), maps[k].heaviness.value_or(0)});
  }
  return LearnedDensity(std::move(components), tail_share);
}

MapMixture improve(const MapMixture& start, const TrainingSet& training,
                   const MixtureEffort& effort) {
  MapMixture best = em_round(start, training, effort);
  if (effort.max_components == 1) return best;

  const Split data = split_for(best.density(0), training, 2 * effort.most_draws, effort);
  const MapMixture refitted = best;
  Score best_score(best.density(kTailShare), data);
  const auto challenge = [&](MapMixture rival) {
    rival = em_round(std::move(rival), training, effort);
    Score score(rival.density(kTailShare), data);
    const double cost = kComponentCost * (std::ssize(rival.maps) - std::ssize(best.maps));
    if (score.gain_over(best_score, cost > 0 ? 1 : 0) <= cost) return;
    best = with_modes_of(refitted, std::move(rival));
    best_score = std::move(score);
  };
  if (best.maps.size() > 1) challenge({{gaussian_frame(data.fit)}, {1}});
  const double squares =
      std::inner_product(best.weights.begin(), best.weights.end(), best.weights.begin(), 0.0);
  const auto most = std::min(effort.max_components, static_cast<std::size_t>(2 / squares + 2.5));
  MapMixture clusters = clusters_of(data.fit, {.max_components = most, .seed = effort.seed});
  if (clusters.maps.size() > 1) challenge(std::move(clusters));
  return best;
}

}  // namespace pushforward
