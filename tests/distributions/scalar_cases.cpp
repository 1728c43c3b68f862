#include "distributions/scalar_cases.hpp"

#include <boost/math/distributions/beta.hpp>
#include <boost/math/distributions/binomial.hpp>
#include <boost/math/distributions/cauchy.hpp>
#include <boost/math/distributions/extreme_value.hpp>
#include <boost/math/distributions/gamma.hpp>
#include <boost/math/distributions/inverse_gamma.hpp>
#include <boost/math/distributions/laplace.hpp>
#include <boost/math/distributions/logistic.hpp>
#include <boost/math/distributions/lognormal.hpp>
#include <boost/math/distributions/negative_binomial.hpp>
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/pareto.hpp>
#include <boost/math/distributions/poisson.hpp>
#include <boost/math/distributions/rayleigh.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/distributions/uniform.hpp>
#include <boost/math/distributions/weibull.hpp>
#include <boost/math/quadrature/gauss.hpp>
#include <cmath>
#include <numbers>

namespace pushforward {
namespace {

using namespace boost::math;
using Real = long double;
using Truth = ScalarCase::Truth;

/// That of location + scale X.
template <typename Boost>
Truth from_boost(const Boost& d, Real location = 0, Real scale = 1) {
  return {[=](Real x) { return pdf(d, (x - location) / scale) / scale; },
          [=](Real x) { return cdf(d, (x - location) / scale); },
          [=](Real x) { return cdf(complement(d, (x - location) / scale)); }};
}

Truth by_summing(const ScalarCase::Function& mass, int first, int last) {
  const auto total = [=](int from, int to) {
    Real sum = 0;
    for (int k = from; k <= to; ++k) sum += mass(k);
    return sum;
  };
  return {mass, [=](Real k) { return total(first, static_cast<int>(k)); },
          [=](Real k) { return total(static_cast<int>(k) + 1, last); }};
}

Truth beta_binomial_truth(int n, Real a, Real b) {
  return by_summing(
      [=](Real k) {
        return beta(k + a, n - k + b) / (beta(a, b) * (n + 1) * beta(k + 1, n - k + 1));
      },
      0, n);
}

Truth von_mises_truth(Real mu, Real kappa) {
  const auto integral = [=](Real from, Real to) {
    constexpr int kPieces = 40;
    const Real width = (to - from) / kPieces;
    Real sum = 0;
    for (int i = 0; i < kPieces; ++i) {
      sum += quadrature::gauss<Real, 30>::integrate(
          [=](Real x) { return std::exp(kappa * std::cos(x - mu)); }, from + i * width,
          from + (i + 1) * width);
    }
    return sum;
  };
  constexpr Real kHalfTurn = std::numbers::pi;
  const Real total = integral(-kHalfTurn, kHalfTurn);
  return {[=](Real x) { return std::exp(kappa * std::cos(x - mu)) / total; },
          [=](Real x) { return integral(-kHalfTurn, x) / total; },
          [=](Real x) { return integral(x, kHalfTurn) / total; }};
}

std::vector<ScalarCase> continuous_cases() {
  const auto gamma = [](Real shape, Real rate) {
    return from_boost(gamma_distribution<Real>(shape, 1 / rate));
  };
  const auto student = [](Real nu) { return from_boost(students_t_distribution<Real>(nu), 1, 2); };
  const auto beta = [](Real a, Real b) { return from_boost(beta_distribution<Real>(a, b)); };
  return {
      {"normal", {1, 2}, from_boost(normal_distribution<Real>(1, 2)), {0.3, 1, -200, 200}},
      {"std_normal", {}, from_boost(normal_distribution<Real>()), {0.3, -100, 100}},
      {"student_t", {3.5, 1, 2}, student(3.5), {1, 0.3, 1.0001, 4, -1e100, 1e100}},
      {"student_t", {0.6, 1, 2}, student(0.6), {7, -1e30, 1e30}},
      {"student_t", {1e5, 1, 2}, student(1e5), {3, -100, 100}},
      {"cauchy", {1, 2}, from_boost(cauchy_distribution<Real>(1, 2)), {1, 0.3, -1e100, 1e100}},
      {"double_exponential",
       {1, 2},
       from_boost(laplace_distribution<Real>(), 1, 2),
       {0.3, 4, -3000, 3000}},
      {"logistic", {1, 2}, from_boost(logistic_distribution<Real>(1, 2)), {0.3, -3000, 3000}},
      {"gumbel", {1, 2}, from_boost(extreme_value_distribution<Real>(1, 2)), {0.3, -15, 3000}},
      {"lognormal", {1, 0.5}, from_boost(lognormal_distribution<Real>(1, 0.5)), {2, 1e-20, 1e20}},
      {"exponential", {1.5}, gamma(1, 1.5), {0.3, 1e-200, 2000}},
      {"gamma", {2.5, 3}, gamma(2.5, 3), {0.7, 2, 1e-200, 1000}},
      {"gamma", {1, 3}, gamma(1, 3), {0.7}},
      {"gamma", {0.05, 2}, gamma(0.05, 2), {0.1, 1e-200, 1000}},
      {"gamma", {900, 4}, gamma(900, 4), {220, 20, 1000}},
      {"chi_square", {3}, gamma(1.5, 0.5), {2, 1e-250, 3000}},
      {"inv_gamma", {3, 2}, from_boost(inverse_gamma_distribution<Real>(3, 2)), {0.8, 1e-3, 1e150}},
      {"weibull", {1.7, 2}, from_boost(weibull_distribution<Real>(1.7, 2)), {1.2, 1e-250, 200}},
      {"rayleigh", {1.5}, from_boost(rayleigh_distribution<Real>(1.5)), {1.2, 1e-200, 100}},
      {"pareto", {2, 3}, from_boost(pareto_distribution<Real>(2, 3)), {2.5, 2.000001, 1e150}},
      {"uniform",
       {-1, 3},
       from_boost(uniform_distribution<Real>(-1, 3)),
       {0.3, -0.999999, 2.999999}},
      {"beta", {2, 3.5}, beta(2, 3.5), {0.3, 0.8, 1e-200, 1 - 1e-12}},
      {"beta", {0.3, 1}, beta(0.3, 1), {0.3, 1e-200, 1 - 1e-12}},
      {"beta", {700, 300}, beta(700, 300), {0.69, 0.01, 0.999}},
      {"beta_proportion", {0.25, 8}, beta(2, 6), {0.3, 1e-200, 1 - 1e-12}},
      {"von_mises", {0.5, 0.7}, von_mises_truth(0.5, 0.7), {1, -3.14, 3.14}},
      {"von_mises", {9, 4}, von_mises_truth(9, 4), {2, -1, 3.1}},
      {"von_mises", {-0.3, 600}, von_mises_truth(-0.3, 600), {-0.28, -3, 1, 2.5}},
  };
}

std::vector<ScalarCase> discrete_cases() {
  const auto poisson = [](Real rate) { return from_boost(poisson_distribution<Real>(rate)); };
  const auto binomial = [](Real n, Real p) {
    return from_boost(binomial_distribution<Real>(n, p));
  };
  const auto negative = [](Real mean, Real phi) {
    return from_boost(negative_binomial_distribution<Real>(phi, phi / (mean + phi)));
  };
  const Real chance = 1 / (1 + std::exp(-0.8L));
  return {
      {"bernoulli", {0.3}, binomial(1, 0.3), {0, 1}},
      {"bernoulli_logit", {0.8}, binomial(1, chance), {0, 1}},
      {"binomial", {12, 0.3}, binomial(12, 0.3), {4, 0, 12}},
      {"binomial", {70, 0.55}, binomial(70, 0.55), {40, 0, 69}},
      {"binomial", {4000, 0.7}, binomial(4000, 0.7), {2790, 3, 3990}},
      {"binomial_logit", {20, 0.8}, binomial(20, chance), {13, 0, 20}},
      {"poisson", {3.5}, poisson(3.5), {2, 0, 400}},
      {"poisson", {31}, poisson(31), {33, 0}},
      {"poisson", {40.5}, poisson(40.5), {38, 0}},
      {"poisson", {5000}, poisson(5000), {5040, 100, 9000}},
      {"poisson_log", {-1}, poisson(std::exp(-1.0L)), {1, 0, 300}},
      {"neg_binomial_2", {6, 0.7}, negative(6, 0.7), {4, 0, 9000}},
      {"neg_binomial_2", {6, 1e5}, negative(6, 1e5), {4, 0, 300}},
      {"neg_binomial_2_log", {4, 3}, negative(std::exp(4.0L), 3), {40, 0, 20000}},
      {"neg_binomial", {3, 0.5}, negative(6, 3), {4, 0, 3000}},
      {"beta_binomial", {30, 0.6, 2}, beta_binomial_truth(30, 0.6, 2), {5, 0, 29, 30}},
      {"beta_binomial", {200, 900, 50}, beta_binomial_truth(200, 900, 50), {188, 1, 199}},
      {"discrete_range", {-2, 4}, by_summing([](Real) { return 1.0L / 7; }, -2, 4), {1, -2, 4}},
  };
}

}  // namespace

const std::vector<ScalarCase>& scalar_cases() {
  static const std::vector<ScalarCase> cases = [] {
    std::vector<ScalarCase> all = continuous_cases();
    for (ScalarCase& each : discrete_cases()) all.push_back(std::move(each));
    return all;
  }();
  return cases;
}

}  // namespace pushforward
