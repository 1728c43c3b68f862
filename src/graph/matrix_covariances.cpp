// The Gaussian processes' covariances of matrix.hpp.
#include <cmath>
#include <functional>
#include <numbers>
#include <unordered_map>

#include "pushforward/graph/functions.hpp"
#include "pushforward/graph/matrix.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

Tensor point_rows(const Tensor& x) {
  if (x.rank() == 1) return x.reshape({x.size(), 1});
  if (x.rank() == 2) return x;
  throw InputError("a covariance needs a vector or a matrix of points, not " + describe(x.shape()));
}

void expect_scalar(const Tensor& value, const std::string& what) {
  if (value.rank() != 0) {
    throw InputError("a covariance's " + what + " is a scalar, not " + describe(value.shape()));
  }
}

Tensor squared_distances(const Tensor& a, const Tensor& b) {
  const std::size_t columns = a.shape()[1];
  if (b.shape()[1] != columns) {
    throw InputError("points of shape " + describe(a.shape()) + " and " + describe(b.shape()) +
                     " have different dimensions");
  }
  return sum_last(square(a.reshape({a.shape()[0], 1, columns}) - b));
}

/// f(x), element by element. Where x is known, f sees each distinct value once: half of a symmetric
/// matrix, and one row's worth on a regular grid.
Tensor on_distinct_values(const Tensor& x, const std::function<Tensor(const Tensor&)>& f) {
  if (!x.is_constant() || x.repeats() != 1) return f(x);
  std::unordered_map<double, std::uint32_t> seen;
  std::vector<double> distinct;
  Positions positions;
  for (const double value : x.flat().constant().values()) {
    const auto next = static_cast<std::uint32_t>(distinct.size());
    positions.push_back(std::isnan(value) ? next : seen.try_emplace(value, next).first->second);
    if (positions.back() == next) distinct.push_back(value);
  }
  return take(f(Array(std::move(distinct))), positions, x.shape());
}

/// Its gradient is 0 where two points coincide.
Tensor distance_from_square(const Tensor& squared) {
  return select(equal(squared, 0), 0, sqrt(squared));
}

/// correlation(squared distance, unit), where the unit is what remains of the length scale.
using Correlation = std::function<Tensor(const Tensor& squared, const Tensor& unit)>;

Tensor stationary_cov(const Tensor& x, const Tensor& amplitude, const Tensor& length_scale,
                      const Tensor& other, const Correlation& correlation) {
  expect_scalar(amplitude, "amplitude");
  Tensor a = point_rows(x);
  Tensor b = other ? point_rows(other) : a;
  Tensor unit = length_scale;
  if (length_scale.rank() != 0) {
    if (length_scale.shape() != Shape{a.shape()[1]}) {
      throw InputError("length scales of shape " + describe(length_scale.shape()) +
                       " do not fit points of shape " + describe(x.shape()));
    }
    a = a / length_scale;
    b = b / length_scale;
    unit = 1;
  }
  return on_distinct_values(squared_distances(a, b), [&](const Tensor& squared) {
    return square(amplitude) * correlation(squared, unit);
  });
}

}  // namespace

Tensor exp_quad_cov(const Tensor& x, const Tensor& amplitude, const Tensor& length_scale,
                    const Tensor& other) {
  return stationary_cov(x, amplitude, length_scale, other,
                        [](const Tensor& squared, const Tensor& unit) {
                          return exp(squared * (-0.5 / square(unit)));
                        });
}

Tensor exponential_cov(const Tensor& x, const Tensor& amplitude, const Tensor& length_scale,
                       const Tensor& other) {
  return stationary_cov(x, amplitude, length_scale, other,
                        [](const Tensor& squared, const Tensor& unit) {
                          return exp(distance_from_square(squared) * (-1 / unit));
                        });
}

Tensor matern32_cov(const Tensor& x, const Tensor& amplitude, const Tensor& length_scale,
                    const Tensor& other) {
  return stationary_cov(
      x, amplitude, length_scale, other, [](const Tensor& squared, const Tensor& unit) {
        const Tensor r = distance_from_square(squared) * (std::numbers::sqrt3 / unit);
        return (1 + r) * exp(-r);
      });
}

Tensor matern52_cov(const Tensor& x, const Tensor& amplitude, const Tensor& length_scale,
                    const Tensor& other) {
  return stationary_cov(x, amplitude, length_scale, other,
                        [](const Tensor& squared, const Tensor& unit) {
                          const Tensor r = distance_from_square(squared) * (std::sqrt(5.0) / unit);
                          return (1 + r + square(r) / 3) * exp(-r);
                        });
}

Tensor periodic_cov(const Tensor& x, const Tensor& amplitude, const Tensor& length_scale,
                    const Tensor& period, const Tensor& other) {
  expect_scalar(length_scale, "length scale");
  expect_scalar(period, "period");
  return stationary_cov(
      x, amplitude, length_scale, other, [&](const Tensor& squared, const Tensor& unit) {
        const Tensor phase = distance_from_square(squared) * (std::numbers::pi / period);
        return exp(square(sin(phase)) * (-2 / square(unit)));
      });
}

}  // namespace pushforward
