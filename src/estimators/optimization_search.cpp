#include "estimators/optimization_search.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "numerics/evolution.hpp"
#include "numerics/lbfgs.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

constexpr std::size_t kMostScatterings = 60;
/// After this many, it makes do with the starts that it has.
constexpr std::size_t kScatteringsForAll = 8;
constexpr double kStartRadius = 2;
// Newton's method takes over from each search, so these need only get near.
constexpr std::size_t kMostAscentSteps = 2000;
constexpr std::size_t kMostDifferencedSteps = 200;
constexpr double kAscentTolerance = 1e-9;
constexpr double kEvolvedHeightTolerance = 1e-6;
/// CMA-ES learns a covariance, so its budget grows as the square of the dimension.
constexpr std::size_t kEvolutionBudget = 300;

/// The origin, which is a black box's own start; then points from a box and from the prior by
/// turns. Later boxes are smaller and larger.
Batch candidate_starts(const Target& target, std::size_t count, std::size_t attempt,
                       Random random) {
  Batch points(count, target.structure().dimension);
  if (target.structure().has_prior) target.evaluator()->draw_prior(random.split(0), points);
  const double radius = kStartRadius * std::exp2(attempt * (attempt % 2 == 0 ? 0.25 : -0.25));
  for (std::size_t i = 0; i < count; ++i) {
    if (target.structure().has_prior && (i + attempt) % 2 == 1) continue;
    for (std::size_t j = 0; j < points.dimension(); ++j) {
      points(i, j) = i + attempt == 0 ? 0 : radius * (2 * random.uniform() - 1);
    }
  }
  return points;
}

}  // namespace

std::vector<Spot> scatter_starts(Surface& surface, std::size_t count, Random random) {
  std::vector<Spot> starts;
  for (std::size_t attempt = 0; attempt < kMostScatterings && starts.size() < count; ++attempt) {
    if (!starts.empty() && attempt >= kScatteringsForAll) break;
    const Batch candidates =
        candidate_starts(surface.target(), count, attempt, random.split(attempt));
    Matrix points(count, surface.dimension());
    for (std::size_t i = 0; i < count; ++i) {
      std::ranges::copy(surface.free_part(candidates.point(i)), points.row(i).begin());
    }
    Matrix gradients(count, 0);
    const std::vector<double> heights =
        surface.heights(points, surface.has_exact_gradient() ? &gradients : nullptr);
    for (std::size_t i = 0; i < count && starts.size() < count; ++i) {
      const auto finite = [](double x) { return std::isfinite(x); };
      if (!finite(heights[i]) || !std::ranges::all_of(gradients.row(i), finite)) continue;
      starts.push_back({{points.row(i).begin(), points.row(i).end()}, heights[i]});
    }
  }
  if (!starts.empty()) return starts;
  const std::vector<double> origin(surface.target().structure().dimension);
  throw Error(fmt::format("found no point to start from in {} tries: {}", count * kMostScatterings,
                          surface.target().explain_failure(origin)));
}

std::vector<SearchEnd> ascend(Surface& surface, const std::vector<Spot>& starts,
                              std::span<const double> scales) {
  LbfgsOptions options{surface.has_exact_gradient() ? kMostAscentSteps : kMostDifferencedSteps,
                       kAscentTolerance};
  if (!scales.empty()) {
    options.precondition = [&](std::span<double> v) {
      for (std::size_t j = 0; j < v.size(); ++j) v[j] *= scales[j] * scales[j];
    };
  }
  std::vector<Lbfgs> searches;
  searches.reserve(starts.size());
  std::vector<Lbfgs*> running;
  running.reserve(starts.size());
  for (const Spot& start : starts) running.push_back(&searches.emplace_back(start.point, options));
  while (!running.empty()) {
    Matrix points(running.size(), surface.dimension());
    for (std::size_t i = 0; i < running.size(); ++i) {
      std::ranges::copy(running[i]->point(), points.row(i).begin());
    }
    Matrix gradients;
    const std::vector<double> heights = surface.heights(points, &gradients);
    for (double& slope : gradients.values()) slope = -slope;
    for (std::size_t i = 0; i < running.size(); ++i)
      running[i]->tell(-heights[i], gradients.row(i));
    std::erase_if(running, [](const Lbfgs* search) { return search->done(); });
  }
  std::vector<SearchEnd> ends(starts.size());
  for (std::size_t i = 0; i < ends.size(); ++i) {
    const Spot best{searches[i].best_point(), -searches[i].best_value()};
    ends[i] = {best.height > starts[i].height ? best : starts[i],
               searches[i].state() == Lbfgs::State::kConverged};
  }
  return ends;
}

SearchEnd evolve(Surface& surface, const Spot& start, std::span<const double> scales,
                 Random random) {
  const std::size_t size = surface.dimension();
  const auto place = [&](std::span<const double> scores, std::span<double> point) {
    for (std::size_t j = 0; j < size; ++j) point[j] += scales[j] * scores[j];
  };
  Evolution search(std::vector<double>(size), random,
                   {.max_evaluations = kEvolutionBudget * (size + 2) * (size + 2),
                    .tolerance = kEvolvedHeightTolerance});
  while (!search.done()) {
    std::vector<double> depths = surface.heights(
        start.point, search.points().rows(),
        [&](std::size_t i, std::span<double> point) { place(search.points().row(i), point); });
    for (double& depth : depths) depth = -depth;
    search.tell(depths);
  }
  SearchEnd end{start, search.state() == Evolution::State::kConverged};
  if (-search.best_value() > start.height) {
    end.height = -search.best_value();
    place(search.best_point(), end.point);
  }
  return end;
}

}  // namespace pushforward
