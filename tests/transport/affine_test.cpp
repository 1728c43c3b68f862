#include "pushforward/transport/affine.hpp"

#include <gmock/gmock.h>

#include <cmath>

#include "numerics/linalg.hpp"
#include "pushforward/numerics/random.hpp"
#include "pushforward/transport/affine_fit.hpp"
#include "pushforward/transport/composed.hpp"
#include "support/errors.hpp"
#include "support/simd.hpp"

namespace pushforward {
namespace {

using testing::HasSubstr;

Batch normal_points(std::size_t count, std::size_t dimension, std::uint64_t seed) {
  Batch points(count, dimension);
  Random{seed}.fill_normal(points.lanes());
  return points;
}

std::vector<double> positive_numbers(std::size_t count, std::uint64_t seed) {
  std::vector<double> numbers = normal_points(1, count, seed).point(0);
  for (double& number : numbers) number = std::exp(number);
  return numbers;
}

Matrix random_lower(std::size_t dimension) {
  Matrix lower = normal_points(dimension, dimension, 1).rows();
  for (std::size_t i = 0; i < dimension; ++i) lower(i, i) = 1.5 + std::abs(lower(i, i));
  return lower;
}

MapPointer random_low_rank(std::size_t dimension, const std::vector<double>& stretches) {
  const Matrix directions =
      transpose(thin_qr(normal_points(dimension, stretches.size(), 2).rows()).q);
  return low_rank_map(positive_numbers(dimension, 3), positive_numbers(dimension, 4), directions,
                      stretches);
}

std::vector<MapPointer> affine_examples(std::size_t d) {
  const MapPointer dense = dense_map(positive_numbers(d, 5), random_lower(d));
  const MapPointer low_rank = random_low_rank(d, positive_numbers((d + 1) / 2, 6));
  return {diagonal_map(positive_numbers(d, 7), positive_numbers(d, 8)), dense, low_rank,
          compose({dense, compose({low_rank, dense})})};
}

// A, where the inverse is location + A r.
Matrix matrix_of_inverse(const TransportMap& map) {
  Batch points(identity_matrix(map.dimension()));
  points.append(Batch(1, map.dimension()));
  map_inverse(map, points);
  Matrix a(map.dimension(), map.dimension());
  for (std::size_t i = 0; i < a.rows(); ++i) {
    for (std::size_t j = 0; j < a.rows(); ++j) a(i, j) = points(j, i) - points(a.rows(), i);
  }
  return a;
}

auto near_numbers(const std::vector<double>& expected, double tolerance) {
  return testing::Pointwise(testing::DoubleNear(tolerance), expected);
}

void expect_consistent_operations(const TransportMap& map) {
  const Matrix a = matrix_of_inverse(map);
  Batch far = normal_points(kLanes, map.dimension(), 9);
  for (std::size_t j = 0; j < map.dimension(); ++j) far(3, j) *= 100;
  const Batch gradients = normal_points(kLanes, map.dimension(), 10);

  Batch points = far;
  const double log_determinant = map_inverse(map, points)[3];
  double expected = 0;
  const Matrix r = qr_factor(a);
  for (std::size_t j = 0; j < r.rows(); ++j) expected += std::log(r(j, j));
  EXPECT_NEAR(log_determinant, expected, 1e-9);

  Batch pulled = gradients;
  EXPECT_NEAR(map_forward(map, points, pulled)[3], -log_determinant, 1e-12);
  EXPECT_THAT(points.point(3), near_numbers(far.point(3), 1e-8));
  EXPECT_THAT(pulled.point(3), near_numbers(multiply(transpose(a), gradients.point(3)), 1e-9));
  std::vector<Lanes> scratch(map.scratch_size());
  map.gradient_to_target(pulled.block(0), scratch);
  EXPECT_THAT(pulled.point(3), near_numbers(gradients.point(3), 1e-9));
}

TEST(AffineMap, OperationsAgreeWithItsMatrix) {
  on_each_simd_target([] {
    for (const std::size_t dimension : {1, 3, 4, 11}) {
      for (const MapPointer& map : affine_examples(dimension)) {
        SCOPED_TRACE(map->describe());
        expect_consistent_operations(*map);
      }
    }
  });
}

TEST(AffineMap, ADenseOneIsTheLowerTriangleOfItsMatrix) {
  const Matrix given = random_lower(6);
  const Matrix a = matrix_of_inverse(*dense_map(positive_numbers(6, 1), given));
  for (std::size_t i = 0; i < 6; ++i) {
    for (std::size_t j = 0; j < 6; ++j) EXPECT_NEAR(a(i, j), j <= i ? given(i, j) : 0, 1e-12);
  }
}

TEST(AffineMap, SurvivesSavingAndLoading) {
  for (const MapPointer& map : affine_examples(5)) {
    Batch points = normal_points(1, 5, 1);
    Batch again = points;
    EXPECT_EQ(map_forward(*map, points), map_forward(*load_map(map->save()), again));
    EXPECT_EQ(points.point(0), again.point(0));
  }
}

TEST(AffineMap, RefusesWhatIsNoBijection) {
  EXPECT_THAT(input_error_of([] { diagonal_map({0, 0}, {1, 0}); }), HasSubstr("positive"));
  EXPECT_THAT(input_error_of([] { diagonal_map({0, 0}, {1}); }), HasSubstr("each dimension"));
  EXPECT_THAT(input_error_of([] { dense_map({0}, Matrix(2, 2, 1)); }), HasSubstr("square"));
  EXPECT_THAT(input_error_of([] {
                low_rank_map({0, 0}, {1, 1}, Matrix(1, 2, 1), {2});
              }),
              HasSubstr("orthonormal"));
  EXPECT_THAT(input_error_of([] {
                compose({identity_map(1), identity_map(2)});
              }),
              HasSubstr("dimensions 1 and 2"));
  Archive unknown;
  unknown.put_text("kind", "wormhole");
  EXPECT_THAT(input_error_of([&] { load_map(unknown); }), HasSubstr("wormhole"));
}

// Points with gradients of the normal that `truth` carries to the standard one. They lie `shift`
// standard deviations from its centre, in each coordinate.
TrainingSet normal_training_set(const TransportMap& truth, std::size_t count, double shift = 0) {
  TrainingSet training{.draws = normal_points(count, truth.dimension(), 11)};
  training.gradients = training.draws;
  for (std::size_t i = 0; i < count; ++i) {
    for (std::size_t j = 0; j < truth.dimension(); ++j) {
      training.gradients(i, j) = -(training.draws(i, j) += shift);
    }
  }
  std::vector<Lanes> scratch(truth.scratch_size());
  for (std::size_t b = 0; b < training.draws.blocks(); ++b) {
    truth.gradient_to_target(training.gradients.block(b), scratch);
  }
  map_inverse(truth, training.draws);
  return training;
}

// The greatest factor by which a standard deviation of the truth is off under `fitted`.
double worst_scale_error(const TransportMap& truth, const MapPointer& fitted) {
  const Matrix a = matrix_of_inverse(truth);
  const Matrix b = matrix_of_inverse(*fitted);
  const Matrix ratio = solve_lower(cholesky(gram(transpose(b))).value_or(Matrix()), a);
  const std::vector<double> variances = symmetric_eigen(gram(ratio)).value_or(Eigensystem{}).values;
  return std::sqrt(std::max(variances.back(), 1 / variances.front()));
}

TEST(AffineFit, GradientsGiveANormalExactlyFromAFewPointsAnywhere) {
  const MapPointer truth = dense_map(positive_numbers(9, 1), random_lower(9));
  const MapPointer fitted = fit_affine_map(normal_training_set(*truth, 19, 50));
  EXPECT_NEAR(worst_scale_error(*truth, fitted), 1, 1e-4);
  Batch centre(1, 9);
  map_inverse(*fitted, centre);
  EXPECT_THAT(centre.point(0), near_numbers(positive_numbers(9, 1), 0.01));
}

TEST(AffineFit, FindsAFewStiffAndSlackDirectionsAmongMany) {
  const MapPointer truth = random_low_rank(200, {0.1, 0.3, 4});
  const TrainingSet training = normal_training_set(*truth, 192);
  const MapPointer fitted = fit_affine_map(training);
  EXPECT_THAT(fitted->describe(), HasSubstr("low-rank"));
  EXPECT_LT(worst_scale_error(*truth, fitted), 2);
}

TEST(AffineFit, KeepsNoMoreMapThanTheDrawsSupport) {
  for (const std::size_t dimension : {20, 100}) {
    TrainingSet training = normal_training_set(
        *diagonal_map(positive_numbers(dimension, 1), positive_numbers(dimension, 2)), 200);
    training.gradients = {};
    EXPECT_EQ(fit_affine_map(training)->describe(), "diagonal affine");
  }
}

TEST(AffineFit, HonoursWeightsWithoutGradients) {
  // Draws of a normal twice as wide, weighted back to the truth.
  const MapPointer truth = dense_map({1, 2}, random_lower(2));
  TrainingSet training{.draws = normal_points(20000, 2, 1)};
  for (std::size_t i = 0; i < training.draws.size(); ++i) {
    const double square =
        std::pow(training.draws(i, 0) *= 2, 2) + std::pow(training.draws(i, 1) *= 2, 2);
    training.weights.push_back(std::exp(-3 * square / 8));
  }
  map_inverse(*truth, training.draws);
  EXPECT_LT(worst_scale_error(*truth, fit_affine_map(training)), 1.04);
}

TEST(AffineFit, LeavesSeparateCoordinatesUnmixed) {
  // Every pair is correlated, and strongly enough that a dense map is worth keeping.
  Matrix lower(4, 4, 1.0);
  for (std::size_t i = 1; i < 4; ++i) lower(i, 0) = 3;
  const MapPointer truth = dense_map(positive_numbers(4, 1), lower);
  const Matrix a =
      matrix_of_inverse(*fit_affine_map(normal_training_set(*truth, 400), {.separate = {1}}));
  for (const std::size_t j : {0, 2, 3}) EXPECT_NEAR(std::abs(a(1, j)) + std::abs(a(j, 1)), 0, 1e-6);
  EXPECT_GT(std::abs(a(2, 0)) + std::abs(a(3, 2)), 0.1);
}

}  // namespace
}  // namespace pushforward
