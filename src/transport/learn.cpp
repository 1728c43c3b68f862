#include <algorithm>
#include <optional>

#include "pushforward/numerics/error.hpp"
#include "pushforward/transport/learned_density.hpp"
#include "transport/map_mixture.hpp"

namespace pushforward {
namespace {

// Several seconds, on the largest tables.
constexpr double kLearningWork = 3e10;
constexpr std::size_t kMostMixtureDraws = 8000;
// A mixture can double in each round.
constexpr std::size_t kMixtureRounds = 6;

}  // namespace

LearnedDensity learn_density(const TrainingSet& training, const LearnOptions& options) {
  if (options.max_components == 0) throw InputError("max_components must be at least 1");
  if (options.max_components == 1) {
    return LearnedDensity(fit_map(training, {.work = kLearningWork, .least_gain = 0}));
  }
  check_training(training);
  TrainingSet weighted{training.draws, training.weights, training.log_densities};
  weighted.weights.resize(weighted.draws.size(), 1);
  MapMixture mixture{{gaussian_frame(thinned(weighted, kMostMixtureDraws))}, {1}};
  for (std::size_t round = 0; round < kMixtureRounds; ++round) {
    mixture = improve(mixture, weighted,
                      {.search = Search::kAllFrames,
                       .max_components = options.max_components,
                       .most_draws = kMostMixtureDraws,
                       .seed = options.seed + round});
  }
  return mixture.density(0);
}

}  // namespace pushforward
