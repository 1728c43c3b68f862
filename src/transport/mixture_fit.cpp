#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <optional>
#include <utility>

#include "numerics/linalg.hpp"
#include "pushforward/numerics/error.hpp"
#include "pushforward/numerics/threads.hpp"
#include "pushforward/transport/gaussian_mixture.hpp"
#include "transport/mixture_kernels.hpp"

namespace pushforward {
namespace {

using MixtureComponents = std::vector<GaussianMixture::Component>;

/// EM stops after this many steps, or at one that gains less than this many nats per point.
constexpr std::size_t kMostEmSteps = 100;
constexpr double kEmTolerance = 2e-3;
/// Blocks whose terms stay in the cache between the two halves of an EM step.
constexpr std::size_t kEmTileBlocks = 32;
/// A step's sums are split this many ways at most, whatever the number of threads.
constexpr std::size_t kEmTasks = 16;
/// Added to each variance, relative to the coordinate's.
constexpr double kMixtureVarianceFloor = 1e-10;
/// Centres are chosen among this many points, each the best of a few candidates.
constexpr std::size_t kSeedPoints = 1000;
constexpr std::size_t kSeedCandidates = 4;
/// A larger mixture must gain this many nats per held-out point; two failures end the search.
constexpr double kLeastMixtureGain = 0.01;

/// Standardised points, with weights that sum to their effective number. Padding is zero.
struct MixtureData {
  Batch points;
  Batch weights;
  double size = 0;
};

struct MixtureUnits {
  std::vector<double> mean;
  std::vector<double> scale;
};

MixtureUnits mixture_units(const Batch& points, std::span<const double> shares) {
  MixtureUnits units;
  for (std::size_t j = 0; j < points.dimension(); ++j) {
    const double origin =
        points(std::max_element(shares.begin(), shares.end()) - shares.begin(), j);
    double shift = 0;
    double variance = 0;
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (shares[i] > 0) shift += shares[i] * (points(i, j) - origin);
    }
    for (std::size_t i = 0; i < points.size(); ++i) {
      if (shares[i] > 0) variance += shares[i] * std::pow(points(i, j) - origin - shift, 2);
    }
    if (!std::isfinite(variance)) throw InputError("a Gaussian mixture needs finite points");
    units.mean.push_back(origin + shift);
    units.scale.push_back(variance > 0 ? std::sqrt(variance) : 1);
  }
  return units;
}

MixtureData mixture_data(const Batch& points, std::span<const double> shares,
                         const MixtureUnits& units, const std::function<bool(std::size_t)>& keep) {
  std::vector<std::size_t> kept;
  double total = 0;
  double squares = 0;
  for (std::size_t i = 0; i < points.size(); ++i) {
    if (!(shares[i] > 1e-100) || !keep(i)) continue;
    kept.push_back(i);
    total += shares[i];
    squares += shares[i] * shares[i];
  }
  MixtureData data{Batch(kept.size(), points.dimension()), Batch(kept.size(), 1)};
  for (std::size_t n = 0; n < kept.size(); ++n) {
    data.size += data.weights(n, 0) = shares[kept[n]] * total / squares;
    for (std::size_t j = 0; j < points.dimension(); ++j) {
      data.points(n, j) = (points(kept[n], j) - units.mean[j]) / units.scale[j];
    }
  }
  return data;
}

/// The E step: each component's packed moments, then the log likelihood.
std::vector<double> expected_moments(const GaussianMixture& mixture, const MixtureData& data) {
  const std::size_t d = mixture.dimension();
  const std::size_t count = mixture.components().size();
  const std::size_t tiles = (data.points.blocks() + kEmTileBlocks - 1) / kEmTileBlocks;
  std::vector<std::vector<double>> sums(std::min(tiles, kEmTasks));
  parallel_for(sums.size(), [&](std::size_t task) {
    std::vector<double>& sum = sums[task];
    sum.resize(count * packed_component_size(d) + 1);
    std::vector<Lanes> terms(kEmTileBlocks * count);
    std::vector<Lanes> log_densities(kEmTileBlocks);
    std::vector<Lanes> scratch(d);
    for (std::size_t tile = task; tile < tiles; tile += sums.size()) {
      const std::size_t first = tile * kEmTileBlocks;
      const std::size_t blocks = std::min(kEmTileBlocks, data.points.blocks() - first);
      const std::span<const Lanes> weights = data.weights.lanes().subspan(first, blocks);
      for (std::size_t b = 0; b < blocks; ++b) {
        log_densities[b] = mixture.log_terms(data.points.block(first + b),
                                             std::span(terms).subspan(b * count, count), scratch);
        sum.back() += std::inner_product(weights[b].values.begin(), weights[b].values.end(),
                                         log_densities[b].values.begin(), 0.0);
      }
      add_mixture_moments(data.points.lanes().subspan(first * d, blocks * d), weights,
                          std::span(terms).first(blocks * count), log_densities, sum);
    }
  });
  for (std::size_t task = 1; task < sums.size(); ++task) {
    std::transform(sums[0].begin(), sums[0].end(), sums[task].begin(), sums[0].begin(),
                   std::plus());
  }
  return std::move(sums[0]);
}

/// The M step, under an inverse Wishart prior that is centred on the pooled covariance.
GaussianMixture maximize_mixture(std::span<const double> moments, std::size_t d, double size) {
  MixtureComponents components;  // Each factor holds the component's scatter at first.
  Matrix pooled(d, d);
  const std::size_t stride = packed_component_size(d);
  for (; moments.size() >= stride; moments = moments.subspan(stride)) {
    const double mass = moments[0];
    if (mass < 1e-6) continue;
    GaussianMixture::Component component{mass, std::vector<double>(d), Matrix(d, d)};
    for (std::size_t i = 0, entry = 1 + d; i < d; ++i) {
      component.mean[i] = moments[1 + i] / mass;
      for (std::size_t j = 0; j <= i; ++j, ++entry) {
        component.factor(i, j) = moments[entry] - moments[1 + i] * component.mean[j];
        pooled(i, j) += component.factor(i, j) / size;
      }
    }
    components.push_back(std::move(component));
  }
  // Correlations fade only where the points are hardly more than the coordinates.
  const double correlation = 1 / (1 + std::pow(2.0 * static_cast<double>(d) / size, 4));
  const double prior = 1 + 0.5 * static_cast<double>(d);
  for (GaussianMixture::Component& component : components) {
    Matrix covariance(d, d);
    for (std::size_t i = 0; i < d; ++i) {
      for (std::size_t j = 0; j <= i; ++j) {
        const double mean =
            (component.factor(i, j) + prior * pooled(i, j)) / (component.weight + prior);
        covariance(i, j) = covariance(j, i) =
            i == j ? mean * (1 + 1e-9) + kMixtureVarianceFloor : mean * correlation;
      }
    }
    std::optional<Matrix> factor = cholesky(covariance);
    if (!factor) throw Error("a Gaussian component lost its covariance");
    component.factor = std::move(*factor);
  }
  return GaussianMixture(std::move(components));
}

/// The first index at which the running sum of `masses` passes the share u of their total.
std::size_t pick_by_mass(std::span<const double> masses, double u) {
  double left = u * std::accumulate(masses.begin(), masses.end(), 0.0);
  std::size_t index = 0;
  while (index + 1 < masses.size() && (left -= masses[index]) > 0) ++index;
  return index;
}

/// A systematic resample, one point per row.
Matrix seed_points(const MixtureData& data, Random& random) {
  Matrix rows(std::min(kSeedPoints, data.points.size()), data.points.dimension());
  const double spacing = data.size / static_cast<double>(rows.rows());
  double ahead = random.uniform() * spacing - data.weights(0, 0);
  for (std::size_t n = 0, i = 0; n < rows.rows(); ++n, ahead += spacing) {
    while (ahead > 0 && i + 1 < data.points.size()) ahead -= data.weights(++i, 0);
    for (std::size_t j = 0; j < rows.columns(); ++j) rows(n, j) = data.points(i, j);
  }
  return rows;
}

/// Small spheres at the centres of greedy k-means++ (Arthur and Vassilvitskii, 2007).
GaussianMixture seed_mixture(const MixtureData& data, std::size_t count, Random random) {
  const Matrix rows = seed_points(data, random);
  const std::size_t d = rows.columns();
  Matrix sphere(d, d);
  for (std::size_t j = 0; j < d; ++j) sphere(j, j) = 0.2;
  std::vector<double> distances(rows.rows(), 1e100);
  MixtureComponents components;
  while (components.size() < count) {
    std::vector<double> best;
    double best_total = HUGE_VAL;
    std::span<const double> centre;
    for (std::size_t attempt = 0; attempt < kSeedCandidates; ++attempt) {
      const std::span<const double> candidate = rows.row(pick_by_mass(distances, random.uniform()));
      std::vector<double> nearer(rows.rows());
      for (std::size_t n = 0; n < rows.rows(); ++n) {
        double distance = 0;
        for (std::size_t j = 0; j < d; ++j) distance += std::pow(rows(n, j) - candidate[j], 2);
        nearer[n] = std::min(distances[n], distance);
      }
      // The margin keeps rounding from choosing between two candidates that are equally good.
      const double total = std::accumulate(nearer.begin(), nearer.end(), 0.0);
      if (total >= best_total * (1 - 1e-9)) continue;
      best = std::move(nearer);
      best_total = total;
      centre = candidate;
    }
    distances = std::move(best);
    components.push_back({1, {centre.begin(), centre.end()}, sphere});
  }
  return GaussianMixture(std::move(components));
}

GaussianMixture run_em(const MixtureData& data, std::size_t count, Random random) {
  GaussianMixture mixture = seed_mixture(data, count, random);
  double previous = -HUGE_VAL;
  for (std::size_t step = 0; step < (count == 1 ? 1 : kMostEmSteps); ++step) {
    const std::vector<double> moments = expected_moments(mixture, data);
    mixture = maximize_mixture(moments, mixture.dimension(), data.size);
    if (step > 1 && moments.back() - previous < kEmTolerance * data.size) break;
    previous = moments.back();
  }
  return mixture;
}

/// The mean log density, with a floor so that no outlier decides a comparison.
double held_out_merit(const GaussianMixture& mixture, const MixtureData& held) {
  const double floor = -15 - 2 * static_cast<double>(mixture.dimension());
  std::vector<double> values(held.points.size());
  mixture.log_density(held.points, values);
  double total = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    total += held.weights(i, 0) * std::max(values[i], floor);
  }
  return total / held.size;
}

std::size_t choose_mixture_size(const MixtureData& train, const MixtureData& held,
                                const MixtureOptions& options, Random random) {
  std::size_t best = options.min_components;
  if (train.size == 0 || held.size == 0) return best;
  const double supported = train.size / static_cast<double>(train.points.dimension() + 4);
  const std::size_t most = std::min(options.max_components, static_cast<std::size_t>(supported));
  double best_merit = -HUGE_VAL;
  for (std::size_t count = best, failures = 0; most > options.min_components && failures < 2;
       count = std::min(most, count + (count + 1) / 2)) {
    const double merit = held_out_merit(run_em(train, count, random.split(count)), held);
    if (merit > best_merit + kLeastMixtureGain) {
      best = count;
      best_merit = merit;
      failures = 0;
    } else {
      ++failures;
    }
    if (count == most) break;
  }
  return best;
}

}  // namespace

GaussianMixture fit_gaussian_mixture(const Batch& points, std::span<const double> weights,
                                     const MixtureOptions& options) {
  std::vector<double> shares(weights.begin(), weights.end());
  shares.resize(points.size(), 1);
  const double total = std::accumulate(shares.begin(), shares.end(), 0.0);
  if (!std::isnormal(total)) throw InputError("a Gaussian mixture needs points of positive weight");
  if (options.min_components == 0 || options.averaged == 0) {
    throw InputError("a Gaussian mixture needs a component");
  }
  for (double& share : shares) share /= total;
  const MixtureUnits units = mixture_units(points, shares);
  const Random random{options.seed};

  const std::size_t run = points.size() / 50 + 1;
  const auto held = [&](std::size_t i) { return i / run % 5 == 2; };
  const std::size_t count =
      choose_mixture_size(mixture_data(points, shares, units, std::not_fn(held)),
                          mixture_data(points, shares, units, held), options, random.split(0));

  const MixtureData data = mixture_data(points, shares, units, [](std::size_t) { return true; });
  MixtureComponents components;
  for (std::size_t fit = 1; fit <= (count == 1 ? 1 : options.averaged); ++fit) {
    const GaussianMixture mixture = run_em(data, count, random.split(fit));
    components.insert(components.end(), mixture.components().begin(), mixture.components().end());
  }
  for (GaussianMixture::Component& component : components) {
    for (std::size_t i = 0; i < points.dimension(); ++i) {
      component.mean[i] = units.mean[i] + units.scale[i] * component.mean[i];
      for (double& entry : component.factor.row(i)) entry *= units.scale[i];
    }
  }
  return GaussianMixture(std::move(components));
}

}  // namespace pushforward
