#include "mcmc/start.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "mcmc/climb.hpp"

#include "pushforward/numerics/error.hpp"
#include "pushforward/transport/affine.hpp"

namespace pushforward {
namespace {

constexpr std::size_t kMostAttempts = 100;
// After this many, chains that are still looking copy those that have found a place.
constexpr std::size_t kAttemptsForEachChain = 8;
// Half the width of the first boxes around the origin, as in Stan.
constexpr double kBoxRadius = 2;

// Candidates come from the given map, or else half from the prior, which may be too vague to be of
// use, and half from a box, which may miss the mass. Later boxes are by turns smaller and larger.
Batch scatter(const RunPlan& plan, Evaluator& evaluator, std::size_t attempt) {
  Random random = plan.random(Stream::kStart).split(attempt);
  Batch points(plan.warmup_chains, plan.structure().dimension);
  if (plan.options.map && attempt < kAttemptsForEachChain) {
    random.fill_normal(points.lanes());
    map_inverse(*plan.options.map, points);
    return points;
  }
  const double doublings =
      std::floor(static_cast<double>(attempt) / 4) * (attempt % 4 < 2 ? -1 : 1);
  const double radius = kBoxRadius * std::exp2(doublings / 2);
  random.fill_uniform(points.lanes());
  for (Lanes& lanes : points.lanes()) {
    for (double& value : lanes.values) value = radius * (2 * value - 1);
  }
  if (!plan.structure().has_prior) return points;
  Batch from_prior(points.size(), points.dimension());
  evaluator.draw_prior(random.split(0), from_prior);
  for (std::size_t chain = attempt % 2; chain < points.size(); chain += 2) {
    const std::vector<double> point = from_prior.point(chain);
    if (std::isfinite(std::reduce(point.begin(), point.end()))) points.set_point(chain, point);
  }
  return points;
}

// Fills start.points, and returns false if it was stopped.
bool find_finite_points(const RunPlan& plan, const Proceed& proceed, Start& start) {
  const std::unique_ptr<Evaluator> evaluator = start.target->evaluator();
  const std::size_t chains = plan.warmup_chains;
  const std::size_t attempts = std::min(kMostAttempts, plan.max_evaluations / chains / 4);
  Batch gradients(chains, plan.structure().dimension);
  std::vector<double> values(chains);
  std::vector<double> first_point;
  std::size_t found = 0;
  start.points = gradients;
  for (std::size_t attempt = 0; attempt < attempts && found < chains; ++attempt) {
    if (found > 0 && attempt >= kAttemptsForEachChain) break;
    if (!proceed()) return false;
    const Batch candidates = scatter(plan, *evaluator, attempt);
    evaluator->log_density(candidates, values, plan.uses_gradients ? &gradients : nullptr);
    start.tally.evaluations += chains;
    if (attempt == 0) first_point = candidates.point(1);
    for (std::size_t i = 0; i < chains && found < chains; ++i) {
      const std::vector<double> gradient = gradients.point(i);
      const double steepness =
          std::transform_reduce(gradient.begin(), gradient.end(), gradient.begin(), 0.0);
      if (std::isfinite(values[i] + steepness)) {
        start.points.copy_point(found++, candidates, i);
      } else if (std::isnan(values[i]) && start.tally.failures++ == 0) {
        start.tally.first_failure = candidates.point(i);
      }
    }
  }
  if (found == 0) {
    throw Error(fmt::format("found no point to start from in {} tries: {}", start.tally.evaluations,
                            start.target->explain_failure(first_point)));
  }
  for (std::size_t i = found; i < chains; ++i) start.points.copy_point(i, start.points, i % found);
  return true;
}

}  // namespace

std::optional<Start> find_start(const RunPlan& plan, const Proceed& proceed) {
  Start start{.target = plan.centred(plan.options.centring), .map = plan.options.map};
  if (!find_finite_points(plan, proceed, start)) return {};
  if (start.map) return start;
  if (plan.uses_gradients && !climb(plan, proceed, start)) return {};
  if (!start.map) start.map = identity_map(plan.structure().dimension);
  return start;
}

}  // namespace pushforward
