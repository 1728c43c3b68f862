#include "mcmc/map_learning.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "mcmc/block.hpp"
#include "numerics/lane_algebra.hpp"
#include "pushforward/transport/affine_fit.hpp"
#include "pushforward/transport/composed.hpp"

namespace pushforward {
namespace {

// With gradients, a nonlinear layer pays only if sampling is dear, the affine map is far from
// right, and the layer divides the loss by this much.
constexpr double kLeastNonlinearWork = 3e8;
constexpr double kNearlyNormalWidth = 2;
constexpr double kLeastGainOfALayer = 1.5;
// Beyond this width a second affine layer is tried.
constexpr double kFarFromNormalWidth = 10;
// As a share of a random walk's step.
constexpr double kBlur = 0.2;
constexpr std::size_t kDrawsForCentring = 128;

// Losses are floored at this per dimension, below which a better map samples no faster.
constexpr double kNegligibleFisherLoss = 0.01;

// Sums over the rows of one coordinate. Lanes 3 and 7 are the chains that fits hold out.
struct LaneSums {
  Lanes sum;
  Lanes squares;

  void add(const Lanes& x) {
    for (std::size_t i = 0; i < kLanes; ++i) {
      sum[i] += x[i];
      squares[i] += x[i] * x[i];
    }
  }

  double variance(std::size_t blocks, bool held_out) const {
    const std::size_t step = held_out ? 4 : 1;
    const auto count = static_cast<double>(blocks * kLanes) / static_cast<double>(step);
    double mean = 0;
    double mean_square = 0;
    for (std::size_t i = step - 1; i < kLanes; i += step) {
      mean += sum[i] / count;
      mean_square += squares[i] / count;
    }
    return std::max(mean_square - mean * mean, 0.0);
  }
};

MapQuality assess_by_gradients(const TransportMap& map, const TrainingSet& training,
                               std::span<const std::size_t> discrete) {
  Batch points = training.draws;
  Batch gradients = training.gradients;
  map_forward(map, points, gradients);
  const auto dimension = static_cast<double>(points.dimension());
  MapQuality quality{.steepness = 0};
  for (std::size_t j = 0; j < points.dimension(); ++j) {
    LaneSums position;
    LaneSums gradient;
    LaneSums residual;
    const double origin = points(0, j);
    for (std::size_t b = 0; b < points.blocks(); ++b) {
      const Lanes r =
          each_lane([&, x = points.block(b)[j]](std::size_t i) { return x[i] - origin; });
      const Lanes g = gradients.block(b)[j];
      position.add(r);
      gradient.add(g);
      residual.add(each_lane([&](std::size_t i) { return r[i] + g[i]; }));
    }
    if (std::binary_search(discrete.begin(), discrete.end(), j)) continue;
    quality.loss += residual.variance(points.blocks(), true);
    quality.width = std::max(quality.width, std::sqrt(position.variance(points.blocks(), false)));
    quality.steepness += gradient.variance(points.blocks(), false) / dimension;
  }
  quality.steepness = std::sqrt(quality.steepness);
  // A direction of standard deviation s adds at least (s - 1/s)² to the loss.
  quality.most_width = (std::sqrt(quality.loss) + std::sqrt(quality.loss + 4)) / 2;
  quality.width = std::min(quality.width, quality.most_width);
  quality.loss += kNegligibleFisherLoss * dimension;
  return quality;
}

MapQuality assess_by_likelihood(const TransportMap& map, Batch points) {
  const std::vector<double> log_determinants = map_forward(map, points);
  double loss = 0;
  double count = 0;
  for (std::size_t i = 3; i < points.size(); i += 4, count += points.dimension()) {
    loss -= log_determinants[i];
    for (std::size_t j = 0; j < points.dimension(); ++j) loss += points(i, j) * points(i, j) / 2;
  }
  return {.loss = std::exp(loss / count)};
}

MapQuality assess_map(const RunPlan& plan, const TransportMap& map, const TrainingSet& training) {
  return plan.uses_gradients ? assess_by_gradients(map, training, plan.structure().discrete)
                             : assess_by_likelihood(map, training.draws);
}

TrainingSet training_set_of(const Trace& window) {
  TrainingSet training{.draws = window.points, .gradients = window.gradients};
  for (std::size_t i = 0; i < window.points.size(); ++i) {
    training.log_densities.push_back(window.statistics(i, kLogDensity));
  }
  return training;
}

// A walk that was accepted shows the target to be about as wide as its steps, in every direction.
// Blurring by a part of a step keeps a few distinct draws from flattening the map onto their span.
void blur_draws(const TransportMap& map, double walk_scale, Random random, Batch& draws) {
  Batch noise(draws.size(), draws.dimension());
  random.fill_normal(noise.lanes());
  map_forward(map, draws);
  lane_algebra::add_multiple(Lanes::all(kBlur * walk_scale), noise.lanes(), draws.lanes());
  map_inverse(map, draws);
}

Batch latest_draws(const Batch& draws, std::size_t most) {
  std::vector<std::size_t> indices(std::min(most, draws.size()));
  std::iota(indices.begin(), indices.end(), draws.size() - indices.size());
  return draws.select(indices);
}

bool all_finite(const Batch& batch) {
  double sum = 0;
  for (const Lanes& lanes : batch.lanes()) {
    sum += std::reduce(lanes.values.begin(), lanes.values.end());
  }
  return std::isfinite(sum);
}

// The same draws under a better centring, with their densities.
struct RecentredDraws {
  std::shared_ptr<const Target> target;
  TrainingSet training;
  Batch chains;
};

std::optional<RecentredDraws> recentre_draws(const RunPlan& plan, const Batch& draws,
                                             Lesson& lesson) {
  if (lesson.target->centring().empty()) return {};
  const Batch sample = latest_draws(draws, kDrawsForCentring);
  Batch all = draws;
  all.append(lesson.points);
  Recentred recentred = lesson.target->recentre(lesson.target->fit_centring(sample), all);
  lesson.evaluations += sample.size() + all.size() + draws.size();

  RecentredDraws moved{.target = std::move(recentred.target),
                       .chains = latest_draws(recentred.points, lesson.points.size())};
  TrainingSet& training = moved.training;
  training.draws = std::move(recentred.points);
  training.draws.resize(draws.size());
  training.log_densities.resize(draws.size());
  if (plan.uses_gradients) training.gradients = Batch(draws.size(), draws.dimension());
  moved.target->evaluator()->log_density(training.draws, training.log_densities,
                                         plan.uses_gradients ? &training.gradients : nullptr);
  if (!all_finite(moved.chains) || !all_finite(training.draws) || !all_finite(training.gradients)) {
    return {};
  }
  return moved;
}

// The best of some maps for one training set.
class MapContest {
 public:
  MapContest(const RunPlan& plan, const TrainingSet& training, const LessonOptions& options)
      : plan_(plan), training_(training), options_(options) {}

  MapPointer map;
  MapQuality quality;

  // The entrant wins if it divides the loss by `least_gain`.
  void enter(const MapPointer& entrant, double least_gain = 1) {
    const MapQuality assessed = assess_map(plan_, *entrant, training_);
    if (map && quality.loss < least_gain * assessed.loss) return;
    map = entrant;
    quality = assessed;
  }

  void enter_new_fits() {
    if (!plan_.uses_gradients) {
      return enter(options_.nonlinear ? nonlinear_fit() : affine_fit(training_));
    }
    enter(affine_fit(training_));
    // One fit undoes only so much: rounding bounds its condition number, and the budget its rank.
    if (quality.most_width > kFarFromNormalWidth) {
      TrainingSet pushed{.draws = training_.draws, .gradients = training_.gradients};
      map_forward(*map, pushed.draws, pushed.gradients);
      if (all_finite(pushed.draws) && all_finite(pushed.gradients)) {
        enter(compose({map, affine_fit(pushed)}), kLeastGainOfALayer);
      }
    }
    if (options_.nonlinear && options_.work > kLeastNonlinearWork &&
        quality.most_width > kNearlyNormalWidth) {
      enter(nonlinear_fit(), kLeastGainOfALayer);
    }
  }

 private:
  MapPointer affine_fit(const TrainingSet& training) const {
    return fit_affine_map(training,
                          {.work = options_.work, .separate = plan_.structure().discrete});
  }

  MapPointer nonlinear_fit() const {
    return fit_map(training_, {.parents = plan_.structure().hyperparameters,
                               .work = options_.work,
                               .independence = 1 / options_.autocorrelation_time,
                               .separate = plan_.structure().discrete});
  }

  const RunPlan& plan_;
  const TrainingSet& training_;
  const LessonOptions& options_;
};

}  // namespace

Lesson learn_map(const RunPlan& plan, const Chains& chains, const Trace& window, Batch points,
                 const LessonOptions& options) {
  TrainingSet training = training_set_of(window);
  Lesson lesson{.target = chains.target(), .map = chains.map(), .points = std::move(points)};
  if (options.walk_scale > 0) {
    blur_draws(*lesson.map, options.walk_scale, Random{window.points.size()}, training.draws);
    training.log_densities.clear();
  }
  MapContest contest(plan, training, options);
  contest.enter(lesson.map);
  lesson.before = lesson.after = contest.quality;
  if (!plan.learns_map) return lesson;

  // Only the Fisher divergence can be compared between centrings.
  std::optional<RecentredDraws> moved;
  if (options.recentre) moved = recentre_draws(plan, training.draws, lesson);
  if (moved) {
    MapContest rival(plan, moved->training, options);
    rival.enter_new_fits();
    if (!plan.uses_gradients || rival.quality.loss < lesson.before.loss) {
      return {std::move(moved->target),
              rival.map,
              std::move(moved->chains),
              lesson.before,
              rival.quality,
              lesson.evaluations};
    }
  }
  contest.enter_new_fits();
  lesson.map = contest.map;
  lesson.after = contest.quality;
  return lesson;
}

}  // namespace pushforward
