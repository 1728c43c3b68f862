#include "pushforward/graph/matrix.hpp"

#include <gmock/gmock.h>

#include <cmath>
#include <functional>
#include <numbers>

#include "pushforward/graph/explain.hpp"
#include "pushforward/graph/functions.hpp"
#include "support/errors.hpp"
#include "support/graph.hpp"
#include "support/simd.hpp"

namespace pushforward {
namespace {

using testing::DoubleNear;
using testing::Pointwise;

std::vector<double> known_values(const Tensor& constant) {
  const std::span<const double> values = constant.flat().constant().values();
  return {values.begin(), values.end()};
}

void expect_close(const Tensor& actual, const Tensor& expected) {
  EXPECT_EQ(actual.shape(), expected.shape());
  EXPECT_THAT(known_values(actual), Pointwise(DoubleNear(1e-12), known_values(expected)));
}

Tensor random_tensor(Random& random, const Shape& shape, std::size_t repeats = 1) {
  return {Expr(Array(normal_draws(random, element_count(shape) * repeats))), shape, repeats};
}

Tensor made_definite(const Tensor& a) { return matmul(a, transpose(a)) + identity(a.shape()[0]); }

/// Checks the gradient of a random combination of f's elements, at the constant `point`.
void expect_gradient_at(const Tensor& point, const std::function<Tensor(const Tensor&)>& f) {
  const Expr x = Expr::input(point.flat().size());
  const Expr y = f(point.with_flat(x)).flat();
  Random random{11};
  expect_gradient_matches_differences(y * Expr(Array(normal_draws(random, y.size()))), x,
                                      known_values(point));
}

TEST(Cholesky, FactorsAndSolvesAtEverySizeAroundAPanel) {
  on_each_simd_target([] {
    Random random{1};
    for (const std::size_t n : {1, 2, 4, 5, 11}) {
      const Tensor a = made_definite(random_tensor(random, {n, n}, 3));
      const Tensor factor = cholesky(a);
      expect_close(matmul(factor, transpose(factor)), a);
      for (const Shape& shape : {Shape{n}, Shape{n, 6}}) {
        const Tensor b = random_tensor(random, shape, 3);
        expect_close(matmul(factor, solve_lower(factor, b)), b);
        expect_close(matmul(transpose(factor), solve_lower_transposed(factor, b)), b);
        expect_close(matmul(a, solve_spd(a, b)), b);
      }
    }
  });
}

TEST(Cholesky, IsLowerTriangularWithTheKnownDeterminant) {
  const Tensor a = Array({2, 2}, {4, 2, 2, 10});
  expect_close(cholesky(a), Array({2, 2}, {2, 0, 1, 3}));
  expect_close(log_determinant_spd(a), std::log(36.0));
}

TEST(Cholesky, GradientsMatchDifferences) {
  Random random{2};
  expect_gradient_at(made_definite(random_tensor(random, {9, 9})), cholesky);
  expect_gradient_at(made_definite(random_tensor(random, {3, 3}, 2)), cholesky);
  for (const auto solve : {solve_lower, solve_lower_transposed}) {
    for (const std::size_t repeats : {1, 5}) {
      const Tensor factor = cholesky(made_definite(random_tensor(random, {3, 3}, repeats)));
      const Tensor b = random_tensor(random, {3}, 5);
      expect_gradient_at(factor, [&](const Tensor& x) { return solve(x, b); });
      expect_gradient_at(b, [&](const Tensor& x) { return solve(factor, x); });
    }
  }
}

TEST(Cholesky, SaysWhereAMatrixIsNotPositiveDefinite) {
  const Expr x = Expr::input(4);
  const Expr factor = cholesky({x, {2, 2}}).flat();
  EXPECT_TRUE(std::isnan(evaluate_at(factor, x, {1, 1, 1, 1})[3]));
  Substitution point;
  point.bind(x, Expr(Array{1, 1, 1, 1}));
  EXPECT_THAT(explain_failure(factor, point),
              testing::HasSubstr("not positive definite, from row 2"));
  EXPECT_THAT(input_error_of([] { cholesky(Array{1, 2}); }), testing::HasSubstr("square matrix"));
}

TEST(VectorFunctions, WorkAlongTheLastAxis) {
  const Tensor x = Array({2, 3}, {3, 1, 2, -1000, -1000, -HUGE_VAL});
  expect_close(max_last(x), Array{3, -1000});
  expect_close(log_sum_exp(x),
               Array{std::log(std::exp(3) + std::exp(1) + std::exp(2)), std::numbers::ln2 - 1000});
  expect_close(take(softmax(x), {3, 4, 5}, {3}), Array{0.5, 0.5, 0});
  EXPECT_EQ(known_values(log_sum_exp(Array{-HUGE_VAL, -HUGE_VAL}))[0], -HUGE_VAL);
  const Tensor y = Array({2, 3}, {3, 1, 2, 6, 5, 4});
  expect_close(cumulative_sum(y), Array({2, 3}, {3, 4, 6, 6, 11, 15}));
  expect_close(sort(y), Array({2, 3}, {1, 2, 3, 4, 5, 6}));
  expect_close(segment(y, 1, 2), Array({2, 2}, {1, 2, 5, 4}));
}

TEST(VectorFunctions, GradientsMatchDifferences) {
  Random random{3};
  for (const auto f : {max_last, log_sum_exp, softmax, log_softmax, cumulative_sum, sort}) {
    expect_gradient_at(random_tensor(random, {2, 5}, 2), f);
  }
}

TEST(Covariances, MatchTheirFormulas) {
  // The points are 5 apart, so r = 2.5.
  const Tensor x = Array({2, 2}, {1, 1, 4, 5});
  const auto with_correlation = [](double c) { return 9 * Tensor(Array({2, 2}, {1, c, c, 1})); };
  const double r3 = std::sqrt(3) * 2.5;
  const double r5 = std::sqrt(5) * 2.5;
  expect_close(exp_quad_cov(x, 3, 2), with_correlation(std::exp(-3.125)));
  expect_close(exponential_cov(x, 3, 2), with_correlation(std::exp(-2.5)));
  expect_close(matern32_cov(x, 3, 2), with_correlation((1 + r3) * std::exp(-r3)));
  expect_close(matern52_cov(x, 3, 2), with_correlation((1 + r5 + r5 * r5 / 3) * std::exp(-r5)));
  expect_close(periodic_cov(x, 3, 2, 20), with_correlation(std::exp(-0.25)));
  expect_close(exp_quad_cov(x, 3, Array{3, 2}), with_correlation(std::exp(-2.5)));
  expect_close(exp_quad_cov(Array{0, 1}, 1, 1, Array{1}), Array({2, 1}, {std::exp(-0.5), 1}));
}

TEST(Covariances, GradientsMatchDifferences) {
  Random random{4};
  const Tensor points = random_tensor(random, {4, 2});
  for (const auto f : {exp_quad_cov, exponential_cov, matern32_cov, matern52_cov}) {
    expect_gradient_at(points, [&](const Tensor& x) { return f(x, 1.5, 0.8, {}); });
    expect_gradient_at(0.8, [&](const Tensor& x) { return f(points, 2 * x, x, {}); });
    expect_gradient_at(Array{0.8, 2}, [&](const Tensor& x) { return f(points, 1.5, x, {}); });
  }
}

}  // namespace
}  // namespace pushforward
