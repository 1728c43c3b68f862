#include "numerics/scalar_special.hpp"

#include <boost/math/special_functions/bessel.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/gamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>
#include <cmath>
#include <limits>
#include <numbers>

namespace pushforward::scalar_special {
namespace {

namespace policies = boost::math::policies;
using Quiet = policies::policy<
    policies::domain_error<policies::ignore_error>, policies::pole_error<policies::ignore_error>,
    policies::overflow_error<policies::ignore_error>,
    policies::rounding_error<policies::ignore_error>,
    policies::evaluation_error<policies::ignore_error>, policies::promote_double<false>>;

/// For x >= 0.
double scaled_bessel_i(int order, double x) {
  constexpr double kOverflow = 700;
  if (x < kOverflow) return boost::math::cyl_bessel_i(order, x, Quiet()) * std::exp(-x);
  // Hankel's expansion, whose seventh term is below 1e-17 here.
  double term = 1;
  double total = 1;
  for (int k = 1; k < 7; ++k) {
    term *= ((2 * k - 1) * (2 * k - 1) - 4 * order * order) / (8 * k * x);
    total += term;
  }
  return total / std::sqrt(2 * std::numbers::pi * x);
}

}  // namespace

double lgamma(double x) {
  if (std::isnan(x)) return x;
  const bool pole = x <= 0 && x == std::floor(x);
  if (pole || std::isinf(x)) return std::numeric_limits<double>::infinity();
  return boost::math::lgamma(x, Quiet());
}

double digamma(double x) {
  return std::isfinite(x) ? boost::math::digamma(x, Quiet()) : std::log(x);
}
double trigamma(double x) { return std::isfinite(x) ? boost::math::trigamma(x, Quiet()) : 1 / x; }
double erf(double x) { return std::erf(x); }
double scaled_bessel_i0(double x) { return scaled_bessel_i(0, std::abs(x)); }
double scaled_bessel_i1(double x) { return std::copysign(scaled_bessel_i(1, std::abs(x)), x); }

}  // namespace pushforward::scalar_special
