#include "density/missing.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "density/support.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

constexpr std::size_t kGuideRows = 5000;
constexpr std::size_t kGuideComponents = 16;
/// Stochastic EM starts with one Gaussian, which converges cheaply, and ends with a mixture.
constexpr std::size_t kGaussianSweeps = 12;
constexpr std::size_t kMixtureSweeps = 3;
/// A proposal gives this share to components that are this many times as wide.
constexpr double kWideShare = 0.25;
constexpr double kWideScale = 2;
constexpr std::size_t kMarginalDraws = 384;

bool is_missing(double value) { return std::isnan(value); }

/// Copies of `point` whose missing coordinates are those of `fillings`.
Batch filled(std::span<const double> point, const Batch& fillings) {
  Batch points(fillings.size(), point.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    for (std::size_t j = 0, k = 0; j < point.size(); ++j) {
      points(i, j) = is_missing(point[j]) ? fillings(i, k++) : point[j];
    }
  }
  return points;
}

/// Draws each missing coordinate of `points` from its conditional.
Batch completed(Batch points, const GaussianMixture& mixture, Random random) {
  parallel_ranges(points.size(), 32 * kLanes, [&](std::size_t first, std::size_t end) {
    for (std::size_t i = first; i < end; ++i) {
      const std::vector<double> point = points.point(i);
      Batch filling(1, std::count_if(point.begin(), point.end(), is_missing));
      if (filling.dimension() == 0) continue;
      mixture.conditional(point).draw(random.split(i), filling);
      points.copy_point(i, filled(point, filling), 0);
    }
  });
  return points;
}

/// Imputed values stay within the range that was seen, and so within the domain.
void impute(Batch& points, const Guide& guide, Random random) {
  Batch scores = points;
  map_forward(*guide.margins, scores);
  scores = completed(std::move(scores), guide.mixture, random);
  for (std::size_t j = 0; j < points.dimension(); ++j) {
    double lowest = HUGE_VAL;
    double highest = -HUGE_VAL;
    for (std::size_t i = 0; i < points.size(); ++i) {
      lowest = std::fmin(lowest, points(i, j));
      highest = std::fmax(highest, points(i, j));
    }
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (!is_missing(points(i, j))) continue;
      points(i, j) = std::clamp(guide.margins->spline(j).inverse(scores(i, j)).x, lowest, highest);
    }
  }
}

/// The density of the missing coordinates, up to the marginal density of the others.
Tilted given_the_rest(const Boosted& density, const Guide& guide, std::span<const double> point) {
  const StartPointer proposal = guide.proposal(point);
  return {proposal, [&density, proposal, point](const Batch& fillings) {
            std::vector<double> values = density.log_density(filled(point, fillings));
            const std::vector<double> proposed = proposal->log_density(fillings);
            for (std::size_t i = 0; i < values.size(); ++i) values[i] -= proposed[i];
            return values;
          }};
}

}  // namespace

StartPointer Guide::proposal(std::span<const double> point) const {
  constexpr double kFarthestScore = 6;
  std::vector<double> scores(point.begin(), point.end());
  std::vector<MonotoneSpline> splines;
  for (std::size_t j = 0; j < point.size(); ++j) {
    if (is_missing(point[j])) splines.push_back(margins->spline(j));
    scores[j] = std::clamp(margins->spline(j).at(point[j]).y, -kFarthestScore, kFarthestScore);
  }
  std::vector<GaussianMixture::Component> components = mixture.conditional(scores).components();
  for (std::size_t k = components.size(); k-- > 0;) {
    GaussianMixture::Component wide = components[k];
    wide.weight *= kWideShare / (1 - kWideShare);
    for (double& entry : wide.factor.values()) entry *= kWideScale;
    components.push_back(std::move(wide));
  }
  return transported_start(std::make_shared<MarginMap>(std::move(splines)),
                           gaussian_start(GaussianMixture(std::move(components))));
}

Archive Guide::save() const {
  Archive archive = mixture.save();
  archive.put_child("margins", margins->save());
  return archive;
}

Guide Guide::load(const Archive& archive, std::size_t dimension) {
  Guide guide{MarginMap::load(archive.child("margins")), GaussianMixture::load(archive)};
  if (guide.margins->dimension() != dimension || guide.mixture.dimension() != dimension) {
    throw InputError("the stored guide does not fit its columns");
  }
  return guide;
}

Guide fit_guide(Examples& examples, Random random) {
  const auto incomplete = [](const Lanes& lanes) {
    return std::any_of(lanes.values.begin(), lanes.values.end(), is_missing);
  };
  const std::span<const Lanes> cells = examples.points.lanes();
  const bool complete = std::none_of(cells.begin(), cells.end(), incomplete);
  Examples some = examples.subsample(kGuideRows, random.split(0));
  const Examples& for_margins = complete ? some : examples;
  const auto margins = fit_margins(for_margins.points, for_margins.weights, {.detail = true});
  map_forward(*margins, some.points);
  const auto fit = [&](const Batch& scores, std::size_t components) {
    return fit_gaussian_mixture(scores, some.weights,
                                {.max_components = components, .seed = random.key});
  };
  if (complete) return {margins, fit(some.points, kGuideComponents)};

  Batch scores = some.points;
  for (Lanes& lanes : scores.lanes()) {
    std::replace_if(lanes.values.begin(), lanes.values.end(), is_missing, 0);
  }
  for (std::size_t sweep = 1; sweep < kGaussianSweeps + kMixtureSweeps; ++sweep) {
    scores = completed(some.points, fit(scores, sweep > kGaussianSweeps ? kGuideComponents : 1),
                       random.split(1 + sweep));
  }
  Guide guide{margins, fit(scores, kGuideComponents)};
  impute(examples.points, guide, random.split(1));
  return guide;
}

double marginal_log_density(const Boosted& density, const Guide& guide,
                            std::span<const double> point) {
  if (std::all_of(point.begin(), point.end(), is_missing)) return 0;
  const Tilted tilted = given_the_rest(density, guide, point);
  std::vector<double> log_weights =
      tilted.log_weights(tilted.start->draw(kMarginalDraws, Random{}));
  return exponentiate(log_weights);
}

Batch conditional_draws(const Boosted& density, const Guide& guide, std::span<const double> point,
                        std::size_t count, Random random) {
  // Only the ceiling of the weights is needed, not Z.
  constexpr double kTolerance = 0.015;
  if (marginal_log_density(density, guide, point) == -HUGE_VAL) {
    throw InputError("the given values have zero density");
  }
  const Tilted tilted = given_the_rest(density, guide, point);
  const Normaliser normaliser = estimate_normaliser(tilted, kTolerance, random.split(0));
  return filled(point, independent_draws(tilted, normaliser, count, random.split(1)));
}

}  // namespace pushforward
