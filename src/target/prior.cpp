#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "numerics/normal.hpp"
#include "pushforward/numerics/error.hpp"
#include "pushforward/target/black_box.hpp"

namespace pushforward {
namespace {

double log_normal_density(double score) {
  return -(score * score + std::log(2 * std::numbers::pi)) / 2;
}

// Rounding must not put a value on its bound, where many likelihoods are undefined.
double strictly_within(double value, double lower, double upper) {
  if (value <= lower) return std::nextafter(lower, upper);
  return value >= upper ? std::nextafter(upper, lower) : value;
}

}  // namespace

Prior Prior::normal(double mean, double sd) {
  if (!(std::isfinite(mean + sd) && sd > 0)) {
    throw InputError(fmt::format("a normal prior cannot have mean {} and sd {}", mean, sd));
  }
  return {[=](std::span<double> scores, std::span<double> slopes) {
    for (double& value : scores) value = mean + sd * value;
    std::ranges::fill(slopes, sd);
  }};
}

Prior Prior::uniform(double lower, double upper) {
  const double width = upper - lower;
  if (!(std::isfinite(width) && width > 0)) {
    throw InputError(fmt::format("a uniform prior cannot run from {} to {}", lower, upper));
  }
  const auto carry = [=](std::span<double> scores, std::span<double> slopes) {
    for (std::size_t i = 0; i < slopes.size(); ++i) {
      slopes[i] = width * std::exp(log_normal_density(scores[i]));
    }
    for (double& value : scores) {
      const double from_end = width * normal_cdf(-std::abs(value));
      value = strictly_within(value < 0 ? lower + from_end : upper - from_end, lower, upper);
    }
  };
  return {carry, lower, upper};
}

Prior Prior::log_uniform(double lower, double upper) {
  if (!(lower > 0 && upper > lower && std::isfinite(upper))) {
    throw InputError(fmt::format("a log-uniform prior cannot run from {} to {}", lower, upper));
  }
  const auto carry = [=, logarithm = uniform(std::log(lower), std::log(upper))](
                         std::span<double> scores, std::span<double> slopes) {
    logarithm.carry(scores, slopes);
    for (double& value : scores) value = strictly_within(std::exp(value), lower, upper);
    for (std::size_t i = 0; i < slopes.size(); ++i) slopes[i] *= scores[i];
  };
  return {carry, lower, upper};
}

Prior Prior::from_quantiles(Elementwise quantile, Elementwise upper_quantile,
                            Elementwise log_density) {
  Prior prior{.lower = 0, .upper = 0};
  quantile({&prior.lower, 1});
  upper_quantile({&prior.upper, 1});
  if (!(prior.lower < prior.upper)) {
    throw InputError(fmt::format("a prior cannot run from {} to {}", prior.lower, prior.upper));
  }
  prior.carry = [below = std::move(quantile), above = std::move(upper_quantile),
                 log_density = std::move(log_density)](std::span<double> values,
                                                       std::span<double> slopes) {
    const std::vector<double> scores(values.begin(), values.end());
    for (const bool upper_half : {false, true}) {
      std::vector<double> tails;
      for (const double score : scores) {
        if ((score > 0) == upper_half) tails.push_back(normal_cdf(-std::abs(score)));
      }
      if (!tails.empty()) (upper_half ? above : below)(tails);
      for (std::size_t i = 0, next = 0; i < scores.size(); ++i) {
        if ((scores[i] > 0) == upper_half) values[i] = tails[next++];
      }
    }
    if (slopes.empty()) return;
    std::ranges::copy(values, slopes.begin());
    log_density(slopes);
    for (std::size_t i = 0; i < slopes.size(); ++i) {
      slopes[i] = std::exp(log_normal_density(scores[i]) - slopes[i]);
    }
  };
  return prior;
}

}  // namespace pushforward
