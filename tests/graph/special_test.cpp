#include "pushforward/graph/special.hpp"

#include <boost/math/special_functions/beta.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <cmath>
#include <functional>

#include "support/graph.hpp"
#include "support/simd.hpp"

namespace pushforward {
namespace {

namespace math = boost::math;
using Wide = long double;
using Unary = std::function<Tensor(const Tensor&)>;

std::vector<double> geometric(double first, double last, double sign = 1) {
  std::vector<double> points(97);
  for (std::size_t i = 0; i < points.size(); ++i) {
    points[i] =
        sign * std::exp(std::lerp(std::log(first), std::log(last), static_cast<double>(i) / 96));
  }
  return points;
}

/// The error is relative to the exact value, or to `floor` if that is larger.
void expect_agrees(const Unary& f, const std::function<Wide(Wide)>& exact,
                   const std::vector<double>& points, double tolerance, double floor = 1e-300) {
  on_each_simd_target([&] {
    const Array values = f(Array(points)).flat().constant();
    for (std::size_t i = 0; i < points.size(); ++i) {
      const auto expected = static_cast<double>(exact(points[i]));
      EXPECT_NEAR(values[i], expected, tolerance * std::max(floor, std::abs(expected)))
          << "at " << points[i];
    }
  });
}

double special_at(const Unary& f, double x) { return f(x).flat().constant()[0]; }

Wide exact_normal_cdf(Wide z) { return std::erfc(-z / std::sqrt(2.0L)) / 2; }
Wide log_of_tail(Wide tail, Wide other) {
  return tail < other ? std::log(tail) : std::log1p(-other);
}
Wide exact_log_normal_cdf(Wide z) { return log_of_tail(exact_normal_cdf(z), exact_normal_cdf(-z)); }

TEST(Special, GammaFunctions) {
  for (const auto& points :
       {geometric(1e-300, 1e300), geometric(0.01, 100), geometric(0.013, 30.3, -1)}) {
    expect_agrees(
        lgamma, [](Wide x) { return std::lgamma(x); }, points, 2e-14, 1);
    expect_agrees(
        digamma, [](Wide x) { return math::digamma(x); }, points, 2e-14, 1);
  }
  EXPECT_EQ(special_at(lgamma, 1), 0);
  EXPECT_EQ(special_at(lgamma, 0), HUGE_VAL);
  EXPECT_TRUE(std::isnan(special_at(lgamma, std::nan(""))));
}

TEST(Special, DifferencesOfGammaFunctionsDoNotCancel) {
  const auto points = geometric(1, 1e18);
  expect_agrees([](const Tensor& x) { return log_rising_factorial(x, 2); },
                [](Wide x) { return std::log(x * (x + 1)); }, points, 2e-14, 1);
  expect_agrees([](const Tensor& x) { return lbeta(x, 1); }, [](Wide x) { return -std::log(x); },
                points, 2e-14, 1);
  expect_agrees([](const Tensor& n) { return lchoose(n + 1, 2); },
                [](Wide n) { return std::log(n * (n + 1) / 2); }, points, 2e-14, 1);
}

TEST(Special, NormalTails) {
  for (const double sign : {-1, 1}) {
    expect_agrees(normal_cdf, exact_normal_cdf, geometric(1e-3, 37, sign), 2e-13);
    expect_agrees(log_normal_cdf, exact_log_normal_cdf, geometric(1e-3, 140, sign), 2e-13);
    expect_agrees(
        erfc, [](Wide x) { return std::erfc(x); }, geometric(1e-3, 26, sign), 4e-13);
  }
  EXPECT_EQ(special_at(log_normal_cdf, -HUGE_VAL), -HUGE_VAL);
  EXPECT_EQ(special_at(log_normal_cdf, HUGE_VAL), 0);
}

TEST(Special, NormalQuantiles) {
  const auto exact = [](Wide p) { return -std::sqrt(2.0L) * math::erfc_inv(2 * p); };
  expect_agrees(normal_quantile, exact, geometric(1e-305, 0.4), 1e-14);
  expect_agrees(normal_quantile, exact, geometric(1e-13, 0.999), 1e-14);
  for (const auto& points : {geometric(0.01, 1e100, -1), geometric(0.01, 37)}) {
    expect_agrees([](const Tensor& z) { return normal_quantile_of_log(log_normal_cdf(z)); },
                  [](Wide z) { return z; }, points, 1e-14, 1);
  }
  EXPECT_EQ(special_at(normal_quantile, 0), -HUGE_VAL);
  EXPECT_EQ(special_at(normal_quantile, 1), HUGE_VAL);
  EXPECT_TRUE(std::isnan(special_at(normal_quantile, 1.1)));
}

TEST(Special, IncompleteGammaInBothTails) {
  for (const double a : {0.001, 0.5, 1.0, 7.0, 300.0}) {
    const auto points = geometric(1e-9, 9000);
    expect_agrees([&](const Tensor& x) { return log_gamma_p(a, x); },
                  [&](Wide x) { return log_of_tail(math::gamma_p(a, x), math::gamma_q(a, x)); },
                  points, 1e-10);
    expect_agrees([&](const Tensor& x) { return log_gamma_q(a, x); },
                  [&](Wide x) { return log_of_tail(math::gamma_q(a, x), math::gamma_p(a, x)); },
                  points, 1e-10);
  }
}

TEST(Special, IncompleteBetaInBothTails) {
  for (const double a : {0.01, 1.0, 4.5, 400.0}) {
    for (const double b : {0.5, 3.0, 2000.0}) {
      expect_agrees(
          [&](const Tensor& x) { return log_inc_beta(a, b, x); },
          [&](Wide x) { return log_of_tail(math::ibeta(a, b, x), math::ibetac(a, b, x)); },
          geometric(1e-9, 0.99), 1e-10);
    }
  }
}

TEST(Special, BesselBeyondOverflow) {
  expect_agrees(
      log_bessel_i0, [](Wide x) { return std::log(std::cyl_bessel_il(0, x)); },
      geometric(0.01, 900), 1e-14, 1);
}

TEST(Special, GradientsMatchDifferences) {
  const Expr input = Expr::input(3);
  const Tensor x(input, {3});
  const Tensor a = take(x, {0}, {});
  const Tensor b = take(x, {1}, {});
  const Tensor c = take(x, {2}, {});
  for (const Tensor& y :
       {lgamma(x), digamma(x), erf(x), erfc(x), normal_cdf(x), log_normal_cdf(3 - 4 * x),
        normal_quantile(x / 10), normal_quantile_of_log(-x), log1m_exp(-x), log_bessel_i0(2 - x),
        log_bessel_i0(300 * x) / 300, lbeta(a, 100 * b), lchoose(a + b, c), log_gamma_p(a, b),
        log_gamma_q(a, b), log_inc_beta(a, b, c / 4), log_beta_binomial_tail_ratio(4, 9, a, b)}) {
    expect_gradient_matches_differences(y.flat(), input, {2, 5, 0.3});
    expect_gradient_matches_differences(y.flat(), input, {3.3, 1, 3.7});
  }
}

}  // namespace
}  // namespace pushforward
