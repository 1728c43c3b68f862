#include "model/supports.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "model/ranges.hpp"
#include "pushforward/graph/functions.hpp"
#include "support/graph.hpp"

namespace pushforward {
namespace {

using Kind = Support::Kind;
constexpr double kNoBound = std::numeric_limits<double>::infinity();

struct SupportCase {
  std::string name;
  Support support;
  Shape event;
  /// The elements in which the family's density is stated.
  Positions free;
};

std::vector<SupportCase> continuous_supports() {
  return {
      {"lower", {Kind::kReal, 2.0}, {}, {0}},
      {"upper", {Kind::kReal, {}, -1.0}, {}, {0}},
      {"both", {Kind::kReal, -3.0, 5.0}, {}, {0}},
      {"infinite upper", {Kind::kReal, 1.0, kNoBound}, {}, {0}},
      {"some infinite",
       {Kind::kReal, Array{0.0, -kNoBound, 1.0, -kNoBound}, Array{1.0, 2.0, kNoBound, kNoBound}},
       {4},
       {0, 1, 2, 3}},
      {"ordered", {Kind::kOrdered}, {3}, {0, 1, 2}},
      {"ordered above", {Kind::kOrdered, 1.0}, {3}, {0, 1, 2}},
      {"ordered below", {Kind::kOrdered, {}, 1.0}, {3}, {0, 1, 2}},
      {"ordered between", {Kind::kOrdered, -1.0, 2.0}, {3}, {0, 1, 2}},
      {"simplex", {Kind::kSimplex}, {4}, {0, 1, 2}},
      {"correlation", {Kind::kCorrelationCholesky}, {4, 4}, {4, 8, 9, 12, 13, 14}}};
}

TEST(Supports, JacobiansMatchDifferences) {
  Random random{1};
  for (const SupportCase& test : continuous_supports()) {
    const std::size_t size = coordinate_count(test.support.kind, test.event);
    ASSERT_EQ(size, test.free.size()) << test.name;
    const Expr u = Expr::input(size);
    const Constrained constrained = constrain(test.support, test.event, 1, u);
    const Expr free = gather(constrained.value.flat(), test.free);
    const std::vector<double> point = normal_draws(random, size);

    // Each map is triangular, so its determinant is the product of its diagonal.
    constexpr double kStep = 1e-5;
    double log_determinant = 0;
    for (std::size_t j = 0; j < size; ++j) {
      std::vector<double> ahead = point;
      std::vector<double> behind = point;
      ahead[j] += kStep;
      behind[j] -= kStep;
      const std::vector<double> high = evaluate_at(free, u, ahead);
      const std::vector<double> low = evaluate_at(free, u, behind);
      for (std::size_t i = 0; i < j; ++i) EXPECT_EQ(high[i], low[i]) << test.name;
      log_determinant += std::log(std::abs(high[j] - low[j]) / (2 * kStep));
    }
    EXPECT_NEAR(evaluate_at(sum(constrained.log_jacobian.flat()), u, point)[0], log_determinant,
                1e-7)
        << test.name;
  }
}

TEST(Supports, InversesUndoSeveralDrawsAtOnce) {
  Random random{2};
  for (const SupportCase& test : continuous_supports()) {
    const Expr u = Expr::input(3 * test.free.size());
    const Expr back = unconstrain(test.support, constrain(test.support, test.event, 3, u).value);
    const std::vector<double> point = normal_draws(random, u.size());
    const std::vector<double> result = evaluate_at(back, u, point);
    for (std::size_t i = 0; i < point.size(); ++i)
      EXPECT_NEAR(result[i], point[i], 1e-9) << test.name;
  }
}

TEST(Supports, AnIntegerStaysWithinItsBounds) {
  const Expr u = Expr::input(3);
  const Tensor n = constrain({Kind::kInteger, 1.0, 5.0}, {}, 3, u).value;
  EXPECT_EQ(evaluate_at(n.flat(), u, {-100, 0, 100}), (std::vector<double>{1, 3, 5}));
}

TEST(Ranges, ProveOnlyWhatHolds) {
  Ranges ranges;
  const Tensor any(Expr::input(1), {});
  const Tensor share(Expr::input(1), {});
  ranges.assume(share.flat(), ranges.within({Kind::kReal, 0.0, 1.0}));
  for (const Tensor& positive :
       {exp(any), 1 - share, sqrt(exp(any) + square(any)), 1e-300 * share * share, share / exp(any),
        sqrt(1 - square(share))}) {
    EXPECT_TRUE(ranges.always(less(0, positive)));
  }
  for (const Tensor& doubtful : {any, square(any), exp(any) - 1e-300, share - share * 2,
                                 any * share, 1 / any, log(share), 1e300 - exp(any) * 1e-300}) {
    EXPECT_FALSE(ranges.always(less(0, doubtful)));
  }
  EXPECT_FALSE(ranges.always(less_equal(share * 1.001, 1)));
  EXPECT_FALSE(ranges.always(less_equal(1e-300 / share, 1e9)));
}

}  // namespace
}  // namespace pushforward
