#include "numerics/normal.hpp"

#include <boost/math/special_functions/erf.hpp>
#include <cmath>
#include <numbers>

namespace pushforward {

double normal_cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

double normal_quantile(double p) {
  namespace policies = boost::math::policies;
  using InDoubles = policies::policy<policies::promote_double<false>,
                                     policies::overflow_error<policies::ignore_error>>;
  if (!(p >= 0 && p <= 1)) return NAN;
  return -std::numbers::sqrt2 * boost::math::erfc_inv(2 * p, InDoubles());
}

}  // namespace pushforward
