#include "pushforward/transport/affine_fit.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <utility>

#include "numerics/lane_algebra.hpp"
#include "numerics/linalg.hpp"
#include "pushforward/numerics/random.hpp"
#include "pushforward/transport/affine.hpp"
#include "transport/standardized.hpp"

namespace pushforward {
namespace {

// Up to this dimension a dense map costs no more to apply than a useful low-rank one.
constexpr std::size_t kAlwaysDense = 32;
// The share of the simpler map's held-out Fisher divergence that a richer map must get below.
constexpr double kCheapMapMustReach = 0.95;
constexpr double kCostlyMapMustReach = 0.5;
// Added to the variances, so that directions which no draw explored are left as they are.
constexpr double kFisherRidge = 1e-10;
constexpr std::size_t kLeastRank = 6;
constexpr std::size_t kMostRank = 64;
constexpr std::size_t kSubspaceIterations = 2;
// A direction is not worth its cost unless its scale is off by this factor.
constexpr double kLeastStretch = 1.2;

// An affine map of the standardized draws, and its held-out loss.
struct AffineShape {
  double loss = 0;
  // Dense, if this has rows. Otherwise bulk (I + Σ (stretch - 1) u uᵀ).
  Matrix cholesky;
  double bulk = 1;
  Matrix directions;
  std::vector<double> stretches;
};

double sum_of_products(const Batch& a, const Batch& b) {
  const Lanes sum = lane_algebra::dot(a.lanes(), b.lanes());
  return std::reduce(sum.values.begin(), sum.values.end());
}

// A coordinate that never varies is given variance 1, so that the map leaves it alone.
Matrix covariance_with_ridge(const Batch& batch, double ridge) {
  Matrix covariance = lane_algebra::sum_of_outer_products(batch, batch);
  for (std::size_t j = 0; j < covariance.rows(); ++j) {
    covariance(j, j) = covariance(j, j) > 0 ? covariance(j, j) + ridge : 1;
  }
  return covariance;
}

Batch project_onto(const Matrix& directions, const Batch& batch) {
  Batch components(batch.size(), directions.rows());
  for (std::size_t b = 0; b < batch.blocks(); ++b) {
    lane_algebra::multiply(directions, batch.block(b), components.block(b));
  }
  return components;
}

// The mean of |r + ∇ log π(r)|², from the mean squares of r and of the gradient. Their product is
// the same under every affine map.
double fisher_loss(const Standardized::Part& part, double point_squares, double gradient_squares) {
  return point_squares + gradient_squares + 2 * sum_of_products(part.points, part.gradients);
}

// The Σ with Σ cov(gradients) Σ = cov(points), which minimises the Fisher divergence.
std::optional<Matrix> balancing_covariance(const Batch& points, const Batch& gradients) {
  const auto lower = cholesky(covariance_with_ridge(gradients, kFisherRidge));
  if (!lower) return {};
  const Matrix spread = covariance_with_ridge(points, kFisherRidge);
  auto eigen = symmetric_eigen(multiply(transpose(*lower), multiply(spread, *lower)));
  if (!eigen) return {};
  for (std::size_t k = 0; k < eigen->values.size(); ++k) {
    const double root =
        std::sqrt(std::sqrt(std::max(eigen->values[k], kFisherRidge * kFisherRidge)));
    for (std::size_t i = 0; i < eigen->values.size(); ++i) eigen->vectors(i, k) *= root;
  }
  return gram(transpose(solve_lower_transposed(*lower, eigen->vectors)));
}

double whitened_squares(const Matrix& lower, Batch points) {
  for (std::size_t b = 0; b < points.blocks(); ++b) {
    lane_algebra::solve_lower(lower, points.block(b));
  }
  return sum_of_products(points, points);
}

std::optional<AffineShape> dense_by_fisher(const Standardized& data) {
  const auto covariance = balancing_covariance(data.kept.points, data.kept.gradients);
  auto lower = covariance ? cholesky(*covariance) : std::nullopt;
  if (!lower) return {};
  Batch gradients = data.held_out.gradients;
  for (std::size_t b = 0; b < gradients.blocks(); ++b) {
    lane_algebra::multiply_lower_transposed(*lower, gradients.block(b));
  }
  const double loss = fisher_loss(data.held_out, whitened_squares(*lower, data.held_out.points),
                                  sum_of_products(gradients, gradients));
  return AffineShape{.loss = loss, .cholesky = std::move(*lower)};
}

// Orthonormal rows that span the leading eigenvectors of cov(points) - cov(gradients). Where the
// diagonal map is right the two agree draw by draw, so their sampling noise cancels.
Matrix mismatched_subspace(const Standardized::Part& part, std::size_t rank) {
  Batch noise(rank, part.points.dimension());
  Random{}.fill_normal(noise.lanes());
  Matrix basis = noise.rows();
  for (std::size_t iteration = 0; iteration < kSubspaceIterations; ++iteration) {
    Matrix image =
        lane_algebra::sum_of_outer_products(part.points, project_onto(basis, part.points));
    const Matrix of_gradients =
        lane_algebra::sum_of_outer_products(part.gradients, project_onto(basis, part.gradients));
    for (std::size_t i = 0; i < image.values().size(); ++i) {
      image.values()[i] -= of_gradients.values()[i];
    }
    basis = transpose(thin_qr(image).q);
  }
  return basis;
}

// Solves the dense problem in a subspace, and keeps each of its axes that held-out draws confirm.
std::optional<AffineShape> low_rank_by_fisher(const Standardized& data, std::size_t rank) {
  const Matrix basis = mismatched_subspace(data.kept, rank);
  const auto covariance = balancing_covariance(project_onto(basis, data.kept.points),
                                               project_onto(basis, data.kept.gradients));
  const auto eigen = covariance ? symmetric_eigen(*covariance) : std::nullopt;
  if (!eigen) return {};
  const Matrix axes = multiply(transpose(eigen->vectors), basis);
  const Standardized::Part& test = data.held_out;
  const Matrix of_points = covariance_with_ridge(project_onto(axes, test.points), kFisherRidge);
  const Matrix of_gradients =
      covariance_with_ridge(project_onto(axes, test.gradients), kFisherRidge);

  double bulk_points = sum_of_products(test.points, test.points);
  double bulk_gradients = sum_of_products(test.gradients, test.gradients);
  AffineShape shape{.loss = fisher_loss(test, 0, 0)};
  std::vector<std::size_t> confirmed;
  for (std::size_t k = 0; k < rank; ++k) {
    const double fitted = std::log(eigen->values[k]) / 2;
    const double seen = std::log(of_points(k, k) / of_gradients(k, k)) / 4;
    const double stretch = std::exp((fitted + seen) / 2);
    if (!(seen / fitted > 0.5 && std::abs(std::log(stretch)) > std::log(kLeastStretch))) continue;
    confirmed.push_back(k);
    shape.stretches.push_back(stretch);
    shape.loss += of_points(k, k) / (stretch * stretch) + of_gradients(k, k) * stretch * stretch;
    bulk_points -= of_points(k, k);
    bulk_gradients -= of_gradients(k, k);
  }
  // Strong correlations distort the diagonal scales, which leaves all other directions off alike.
  shape.bulk = std::sqrt(std::sqrt(bulk_points / bulk_gradients));
  if (confirmed.empty() || !std::isnormal(shape.bulk)) return {};
  shape.loss += 2 * std::sqrt(bulk_points * bulk_gradients);
  shape.directions = Matrix(confirmed.size(), axes.columns());
  for (std::size_t k = 0; k < confirmed.size(); ++k) {
    std::copy_n(axes.row(confirmed[k]).begin(), axes.columns(), shape.directions.row(k).begin());
    shape.stretches[k] /= shape.bulk;
  }
  return shape;
}

bool dense_is_affordable(const Standardized& data, double work) {
  constexpr double kEigenWork = 30;  // Times d³, on the baseline instruction set.
  const auto d = static_cast<double>(data.mean.size());
  const auto n = static_cast<double>(data.kept.points.size());
  return n > d + 1 && (data.mean.size() <= kAlwaysDense || d * d * (2 * n + kEigenWork * d) < work);
}

AffineShape shape_by_fisher(const Standardized& data, double work) {
  const Standardized::Part& test = data.held_out;
  AffineShape best{.loss = fisher_loss(test, sum_of_products(test.points, test.points),
                                       sum_of_products(test.gradients, test.gradients))};
  const auto consider = [&](std::optional<AffineShape> shape, double share) {
    if (shape && shape->loss < share * best.loss) best = std::move(*shape);
  };
  const std::size_t d = data.mean.size();
  const std::size_t n = data.kept.points.size();
  if (d > kAlwaysDense) {
    const double work_per_direction = (4.0 * kSubspaceIterations + 3) * static_cast<double>(n * d);
    const auto rank = std::clamp<double>(work / work_per_direction, kLeastRank, kMostRank);
    if (const std::size_t tried = std::min({static_cast<std::size_t>(rank), d / 3, n / 4})) {
      consider(low_rank_by_fisher(data, tried), kCheapMapMustReach);
    }
  }
  if (dense_is_affordable(data, work)) {
    consider(dense_by_fisher(data), d > kAlwaysDense ? kCostlyMapMustReach : kCheapMapMustReach);
  }
  return best;
}

// The Cholesky factor of (1 - shrinkage) correlation + shrinkage I.
std::optional<Matrix> shrunken_factor(Matrix correlation, double shrinkage) {
  for (double& entry : correlation.values()) entry *= 1 - shrinkage;
  for (std::size_t j = 0; j < correlation.rows(); ++j) correlation(j, j) += shrinkage;
  return cholesky(correlation);
}

AffineShape shape_by_likelihood(const Standardized& data, double work) {
  if (!dense_is_affordable(data, work)) return {};
  Matrix correlation = covariance_with_ridge(data.kept.points, 0);
  double least_loss = sum_of_products(data.held_out.points, data.held_out.points);
  std::optional<double> chosen;
  for (const double shrinkage : {0.5, 0.2, 0.05, 1e-2, 1e-3, 1e-5, 1e-8, 1e-12}) {
    const auto lower = shrunken_factor(correlation, shrinkage);
    if (!lower) break;
    const double loss =
        cholesky_log_determinant(*lower) + whitened_squares(*lower, data.held_out.points);
    if (loss > least_loss) continue;
    least_loss = loss;
    chosen = shrinkage;
  }
  if (!chosen) return {};
  const Matrix rest = covariance_with_ridge(data.held_out.points, 0);
  for (std::size_t i = 0; i < rest.values().size(); ++i) {
    correlation.values()[i] =
        std::lerp(correlation.values()[i], rest.values()[i], data.held_out.share);
  }
  return {.cholesky = shrunken_factor(std::move(correlation), *chosen).value_or(Matrix())};
}

MapPointer map_of_shape(AffineShape shape, std::vector<double> scales,
                        std::vector<double> location) {
  if (shape.cholesky.rows() > 0) {
    for (std::size_t i = 0; i < scales.size(); ++i) {
      for (double& entry : shape.cholesky.row(i)) entry *= scales[i];
    }
    return dense_map(std::move(location), std::move(shape.cholesky));
  }
  if (shape.stretches.empty()) return diagonal_map(std::move(location), std::move(scales));
  for (double& scale : scales) scale *= shape.bulk;
  return low_rank_map(std::move(location), std::move(scales), std::move(shape.directions),
                      std::move(shape.stretches));
}

// The mean plus Σ times the mean gradient: for a normal target, its centre exactly.
std::vector<double> newton_step(const TransportMap& map, const Standardized& data) {
  Batch point(1, map.dimension());
  point.set_point(0, data.mean_gradient);
  std::vector<Lanes> scratch(map.scratch_size());
  map.gradient_to_reference(point.block(0), scratch);
  map.inverse(point.block(0), scratch);
  std::vector<double> centre = point.point(0);
  return std::isfinite(std::reduce(centre.begin(), centre.end())) ? centre : data.mean;
}

}  // namespace

MapPointer fit_affine_map(const TrainingSet& training, const AffineOptions& options) {
  const Standardized data = standardize(training, options.separate);
  if (data.held_out.share == 0 || data.kept.share == 0) return diagonal_map(data.mean, data.scales);
  if (training.gradients.size() == 0) {
    return map_of_shape(shape_by_likelihood(data, options.work), data.scales, data.mean);
  }
  const AffineShape shape = shape_by_fisher(data, options.work);
  return map_of_shape(shape, data.scales,
                      newton_step(*map_of_shape(shape, data.scales, data.mean), data));
}

}  // namespace pushforward
