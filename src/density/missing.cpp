#include "density/missing.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "density/support.hpp"
#include "numerics/linalg.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

constexpr std::size_t kGuideRows = 5000;
constexpr std::size_t kGuideComponents = 16;
/// Stochastic EM ends with a mixture. If it starts from one Gaussian, it first converges cheaply as
/// one.
constexpr std::size_t kGaussianSweeps = 12;
constexpr std::size_t kMixtureSweeps = 4;
/// It starts from the complete rows if there are this many for each column.
constexpr std::size_t kCompleteRowsPerColumn = 15;
/// A straight line reaches best into a region where a column is never seen. A mixture replaces it
/// if it predicts the hidden cells of so many complete rows better, by so many nats a row.
constexpr std::size_t kGuideTrialRows = 400;
constexpr double kLeastGuideGain = 0.1;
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

/// Reflects x into the axis, so that no heap forms at a bound.
double reflected_into(const DomainAxis& axis, double x) {
  // The very edge of a cell might round to the next.
  const double inset = 1e-6 * axis.step;
  const bool labels = axis.categories > 0;
  const double lower = (labels ? -0.5 : axis.lower) + inset;
  const double upper = (labels ? static_cast<double>(axis.categories) - 0.5 : axis.upper) - inset;
  if (x < lower) return std::min(2 * lower - x, upper);
  return x > upper ? std::max(2 * upper - x, lower) : x;
}

Batch imputed(const Domain& domain, Batch points, const Guide& guide, Random random) {
  Batch scores = points;
  map_forward(*guide.margins, scores);
  scores = completed(std::move(scores), guide.mixture, random);
  for (std::size_t j = 0; j < points.dimension(); ++j) {
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (!is_missing(points(i, j))) continue;
      points(i, j) = reflected_into(domain[j], guide.margins->spline(j).inverse(scores(i, j)).x);
    }
  }
  return points;
}

/// The examples are complete.
Guide guide_after(std::shared_ptr<const MarginMap> margins, Examples examples,
                  std::size_t components, Random random) {
  map_forward(*margins, examples.points);
  return {std::move(margins),
          fit_gaussian_mixture(examples.points, examples.weights,
                               {.max_components = components, .seed = random.key})};
}

/// The mean log density of cells of `whole` given the rest, hiding those that `holed` lacks.
double prediction_merit(const Guide& guide, const Examples& whole, const Batch& holed) {
  std::vector<double> values(whole.size());
  parallel_for(values.size(), [&](std::size_t i) {
    std::vector<double> scores = holed.point(i * holed.size() / whole.size());
    Batch hidden(1, std::count_if(scores.begin(), scores.end(), is_missing));
    double log_slopes = 0;
    for (std::size_t j = 0, k = 0; j < scores.size(); ++j) {
      const MonotoneSpline::Point image = guide.margins->spline(j).at(whole.points(i, j));
      if (is_missing(scores[j])) {
        hidden(0, k++) = image.y;
        log_slopes += std::log(image.slope);
      } else {
        scores[j] = image.y;
      }
    }
    guide.mixture.conditional(scores).log_density(hidden, std::span(values).subspan(i, 1));
    values[i] += log_slopes;
  });
  return whole.mean(values);
}

/// Where stochastic EM starts. `margins` are those of the cells that were seen.
Guide first_guide(const Examples& examples, const std::shared_ptr<const MarginMap>& margins,
                  Random random) {
  std::vector<std::size_t> whole_rows;
  std::vector<std::size_t> holed_rows;
  for (std::size_t i = 0; i < examples.size(); ++i) {
    const std::vector<double> point = examples.points.point(i);
    (std::any_of(point.begin(), point.end(), is_missing) ? holed_rows : whole_rows).push_back(i);
  }
  const std::size_t dimension = examples.points.dimension();
  if (whole_rows.size() < kCompleteRowsPerColumn * dimension) {
    const GaussianMixture::Component standard{1, std::vector<double>(dimension),
                                              identity_matrix(dimension)};
    return {margins, GaussianMixture(std::vector{standard})};
  }
  const Examples whole = examples.select(whole_rows);
  Guide curved = guide_after(margins, whole, kGuideComponents, random);
  if (holed_rows.empty()) return curved;
  const MonotoneSpline identity(std::array{MonotoneSpline::Point{0, 0, 1}});
  Guide straight =
      guide_after(std::make_shared<MarginMap>(std::vector(dimension, identity)), whole, 1, random);
  const Examples judges = whole.subsample(kGuideTrialRows, random.split(0));
  const Batch holed = examples.points.select(holed_rows);
  const double gain =
      prediction_merit(curved, judges, holed) - prediction_merit(straight, judges, holed);
  if (gain < kLeastGuideGain) return straight;
  return curved;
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

Guide fit_guide(const Domain& domain, Examples& examples, Random random) {
  const auto incomplete = [](const Lanes& lanes) {
    return std::any_of(lanes.values.begin(), lanes.values.end(), is_missing);
  };
  const std::span<const Lanes> cells = examples.points.lanes();
  const bool complete = std::none_of(cells.begin(), cells.end(), incomplete);
  const Examples some = examples.subsample(kGuideRows, random.split(0));
  const Examples& for_margins = complete ? some : examples;
  const auto margins = fit_margins(for_margins.points, for_margins.weights, {.detail = true});
  if (complete) return guide_after(margins, some, kGuideComponents, random);

  Guide guide = first_guide(some, margins, random.split(2));
  const std::size_t gaussian_sweeps = guide.mixture.components().size() == 1 ? kGaussianSweeps : 0;
  for (std::size_t sweep = 0; sweep < gaussian_sweeps + kMixtureSweeps; ++sweep) {
    const bool mixed = sweep >= gaussian_sweeps;
    const Examples full(imputed(domain, some.points, guide, random.split(3 + sweep)), some.weights);
    // The cells that were seen are no fair sample of their column, so its margin is learnt again.
    guide = guide_after(fit_margins(full.points, full.weights, {.detail = mixed}), full,
                        mixed ? kGuideComponents : 1, random);
  }
  examples.points = imputed(domain, std::move(examples.points), guide, random.split(1));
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
