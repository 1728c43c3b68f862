#include "transport/orphans.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace pushforward {
namespace {

// An orphan's log density is above the mixture's by this many nats, and by this many times the
// mean absolute deviation of all draws.
constexpr double kLeastExcess = 1.5;
constexpr double kExcessInDeviations = 5;
// Of the weight of one effective draw.
constexpr double kLeastOrphanWeight = 0.2;
constexpr std::size_t kMostAdoptions = 3;
// Mean squares per coordinate, in the frame of the nearest component: the distance within which
// orphans form a group, and the variance that a group is presumed to have before its draws are
// seen.
constexpr double kGroupSquare = 3;
constexpr double kPresumedVariance = 0.5;

// Those of highest density come first.
std::vector<std::size_t> find_orphans(const LearnedDensity& density, const TrainingSet& draws) {
  std::vector<double> excess = density.log_density(draws.draws);
  double mean = 0;
  for (std::size_t i = 0; i < excess.size(); ++i) {
    excess[i] = draws.log_densities[i] - excess[i];
    mean += draws.weights[i] * excess[i];
  }
  double deviation = 0;
  for (std::size_t i = 0; i < excess.size(); ++i)
    deviation += draws.weights[i] * std::abs(excess[i] - mean);

  const double least_excess = mean + std::max(kLeastExcess, kExcessInDeviations * deviation);
  const double least_weight = kLeastOrphanWeight / effective_size(draws);
  std::vector<std::size_t> orphans;
  for (std::size_t i = 0; i < excess.size(); ++i) {
    if (excess[i] > least_excess && draws.weights[i] > least_weight) orphans.push_back(i);
  }
  std::ranges::stable_sort(orphans, std::greater(),
                           [&](std::size_t i) { return draws.log_densities[i]; });
  return orphans;
}

std::size_t likeliest_component(const LearnedDensity& density, const Batch& point) {
  const std::vector<double> shares = density.responsibilities(point).point(0);
  return std::ranges::max_element(shares) - shares.begin();
}

}  // namespace

MapMixture adopt_orphans(MapMixture mixture, const TrainingSet& training,
                         std::size_t max_components) {
  const TrainingSet draws = thinned(training, training.draws.size());
  const LearnedDensity density = mixture.density(kTailShare);
  std::vector<std::size_t> orphans = find_orphans(density, draws);
  max_components = std::min(max_components, mixture.maps.size() + kMostAdoptions);
  while (!orphans.empty() && mixture.maps.size() < max_components) {
    const Batch first = draws.draws.select({orphans.data(), 1});
    FramedMap map{first.point(0), mixture.maps[likeliest_component(density, first)].frame};
    const Batch z = map.in_frame(draws.draws.select(orphans));
    std::vector<std::size_t> others;
    double weight = 0;
    double squares = kPresumedVariance;
    for (std::size_t i = 0; i < orphans.size(); ++i) {
      const std::vector<double> offset = z.point(i);
      const double square =
          std::inner_product(offset.begin(), offset.end(), offset.begin(), 0.0) / offset.size();
      if (square > kGroupSquare) {
        others.push_back(orphans[i]);
      } else {
        weight += draws.weights[orphans[i]];
        squares += square;
      }
    }
    const double scale = std::sqrt(squares / (orphans.size() - others.size()));
    for (double& element : map.frame.values()) element /= scale;
    mixture.maps.push_back(std::move(map));
    mixture.weights.push_back(weight);
    orphans = std::move(others);
  }
  return mixture;
}

}  // namespace pushforward
