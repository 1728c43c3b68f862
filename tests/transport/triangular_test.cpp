#include "transport/triangular.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "numerics/lbfgs.hpp"
#include "pushforward/numerics/random.hpp"
#include "pushforward/transport/composed.hpp"
#include "support/errors.hpp"
#include "support/simd.hpp"
#include "transport/linear.hpp"

namespace pushforward {
namespace {

constexpr std::size_t kRowsDimension = 4;
constexpr double kNudge = 1e-6;

// Every kind of term, in the order 2, 0, 3 of the coordinates. Coordinate 1 has no row.
std::vector<Row> rows_of_every_kind() {
  const TermFactor line{0, Basis::kLinear};
  const TermFactor u{0, Basis::kCapped};
  const TermFactor g{0, Basis::kSigmoid};
  const TermFactor v{1, Basis::kCapped};
  return {{2, -1.5, 2, true, {{0.1}}, {{-0.2}}, {0.5, 0.7, 1, 1.4, 0.9, 1.6, 2}},
          {0, -1, 1, true, {{0.3, 1, {line}}, {0.8, 2, {u, u}}}, {{0.1}, {0.6, 1, {g}}}, {}},
          {3, 0, 0, false, {{0.2, 3, {u, v, v}}}, {{0.3, 2, {g, v}}}, {2, 1, 1, 0.6, 1, 1, 0.4}}};
}

MapPointer turned_rows() {
  Matrix frame(kRowsDimension, kRowsDimension);
  Random random{1};
  for (double& element : frame.values()) element = 0.3 * random.normal();
  for (std::size_t j = 0; j < kRowsDimension; ++j) frame(j, (j + 1) % kRowsDimension) += 1;
  return compose(
      {linear_map({1, 2, 3, 4}, frame), triangular_map(kRowsDimension, rows_of_every_kind())});
}

Batch one_block(double sd) {
  Batch points(kLanes, kRowsDimension);
  Random random{2};
  for (Lanes& lanes : points.lanes()) {
    for (double& value : lanes.values) value = sd * random.normal();
  }
  return points;
}

Batch nudged(Batch points, std::size_t coordinate, double step) {
  for (double& value : points.block(0)[coordinate].values) value += step;
  return points;
}

TEST(TriangularMap, RoundTripsAHundredStandardDeviationsOut) {
  on_each_simd_target([] {
    for (const double sd : {1.0, 100.0}) {
      const Batch start = one_block(sd);
      Batch points = start;
      const std::vector<double> back = map_inverse(*turned_rows(), points);
      const std::vector<double> forth = map_forward(*turned_rows(), points);
      for (std::size_t i = 0; i < kLanes; ++i) {
        EXPECT_NEAR(back[i], -forth[i], 1e-9);
        for (std::size_t j = 0; j < kRowsDimension; ++j) {
          EXPECT_NEAR(points(i, j), start(i, j), 1e-9 * sd);
        }
      }
    }
  });
}

TEST(TriangularMap, HasTheDeterminantOfItsJacobian) {
  const MapPointer map = turned_rows();
  Batch image = one_block(2);
  const std::vector<double> log_determinants = map_forward(*map, image);
  for (std::size_t i = 0; i < kLanes; ++i) {
    Matrix jacobian(kRowsDimension, kRowsDimension);
    for (std::size_t j = 0; j < kRowsDimension; ++j) {
      Batch moved = nudged(one_block(2), j, kNudge);
      map_forward(*map, moved);
      for (std::size_t k = 0; k < kRowsDimension; ++k) {
        jacobian(k, j) = (moved(i, k) - image(i, k)) / kNudge;
      }
    }
    EXPECT_NEAR(invert(jacobian).value_or(InverseMatrix{}).log_determinant, log_determinants[i],
                1e-4);
  }
}

TEST(TriangularMap, CarriesGradientsBothWays) {
  const MapPointer map = turned_rows();
  const auto pulled_back = [&](Batch points) {  // Of log π(x) = Σ sin(x_j).
    std::vector<double> values = map_inverse(*map, points);
    for (std::size_t i = 0; i < kLanes; ++i) {
      for (const double x : points.point(i)) values[i] += std::sin(x);
    }
    return values;
  };
  on_each_simd_target([&] {
    Batch x = one_block(2);
    std::vector<Lanes> scratch(map->scratch_size());
    map->inverse(x.block(0), scratch);
    Batch gradient = x;
    for (Lanes& lanes : gradient.lanes()) {
      for (double& value : lanes.values) value = std::cos(value);
    }
    map->gradient_to_reference(gradient.block(0), scratch);
    Batch back = gradient;
    map->gradient_to_target(back.block(0), scratch);
    for (std::size_t j = 0; j < kRowsDimension; ++j) {
      const std::vector<double> above = pulled_back(nudged(one_block(2), j, kNudge));
      const std::vector<double> below = pulled_back(nudged(one_block(2), j, -kNudge));
      for (std::size_t i = 0; i < kLanes; ++i) {
        EXPECT_NEAR(gradient(i, j), (above[i] - below[i]) / (2 * kNudge), 1e-5);
        EXPECT_NEAR(back(i, j), std::cos(x(i, j)), 1e-9);
      }
    }
  });
}

TEST(TriangularMap, ScoresAreTheLogDensitysDerivatives) {
  std::vector<Row> rows = rows_of_every_kind();
  std::vector<Lanes> scratch(triangular::kScratchPerRow * rows.size());
  std::vector<Lanes> scores(23);
  double heaviness = 0.2;
  const auto log_density = [&] {
    return triangular::log_density_and_scores(rows, heaviness, one_block(2).block(0), scratch,
                                              scores);
  };
  const Lanes before = log_density();
  const std::vector<Lanes> expected = scores;
  std::size_t index = 0;
  const auto check = [&](double& parameter, double changed) {
    std::swap(parameter, changed);
    const Lanes after = log_density();
    parameter = changed;
    for (std::size_t i = 0; i < kLanes; ++i) {
      const double score = expected[index][i];
      EXPECT_NEAR((after[i] - before[i]) / kNudge, score, 1e-4 * (1 + std::abs(score))) << index;
    }
    ++index;
  };
  for (Row& row : rows) {
    for (Term& term : row.location) check(term.coefficient, term.coefficient + kNudge);
    for (Term& term : row.log_scale) check(term.coefficient, term.coefficient + kNudge);
    for (double& slope : row.shape) check(slope, slope * std::exp(kNudge));
  }
  check(heaviness, heaviness + kNudge);
  EXPECT_EQ(index, scores.size());
}

TEST(TriangularMap, SurvivesStorageAndRefusesARowBeforeItsParent) {
  Batch original = one_block(3);
  Batch loaded = original;
  EXPECT_EQ(map_forward(*turned_rows(), original),
            map_forward(*load_map(turned_rows()->save()), loaded));
  EXPECT_EQ(original.point(5), loaded.point(5));

  std::vector<Row> rows = rows_of_every_kind();
  std::swap(rows[1], rows[2]);
  EXPECT_EQ(input_error_of([&] { load_map(triangular_map(kRowsDimension, rows)->save()); }),
            "a stored triangular map has a row that is not valid");
}

TEST(Lbfgs, FollowsRosenbrocksValleyAroundAForbiddenRegion) {
  const Lbfgs search = minimize(
      [](std::span<const double> x, std::span<double> gradient) {
        const double bend = x[1] - x[0] * x[0];
        gradient[0] = -400 * bend * x[0] - 2 * (1 - x[0]);
        gradient[1] = 200 * bend;
        return x[1] > 1.2 ? NAN : 100 * bend * bend + (1 - x[0]) * (1 - x[0]);
      },
      {-1.2, 1});
  EXPECT_EQ(search.state(), Lbfgs::State::kConverged);
  EXPECT_NEAR(search.best_point()[0], 1, 1e-4);
  EXPECT_LT(search.evaluations(), 100);
}

}  // namespace
}  // namespace pushforward
