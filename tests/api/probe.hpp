#pragma once

#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <numbers>
#include <numeric>
#include <string>
#include <vector>

#include "pushforward/api/model.hpp"
#include "support/errors.hpp"

namespace pushforward {

inline constexpr double kMissing = std::numeric_limits<double>::quiet_NaN();

inline double log_normal(double x, double mean, double sd) {
  return -0.5 * std::pow((x - mean) / sd, 2) - std::log(sd * std::sqrt(2 * std::numbers::pi));
}

inline std::shared_ptr<const Target> posterior_of(const std::string& text, const Data& data = {}) {
  return posterior(Model(text, "model.pf"), data);
}

inline std::string refusal_of(const std::string& text, const Data& data = {}) {
  return input_error_of([&] { posterior_of(text, data); });
}

inline std::vector<double> log_densities(const Target& target, const Batch& points) {
  std::vector<double> values(points.size());
  target.evaluator()->log_density(points, values, nullptr);
  return values;
}

inline double log_density_at(const Target& target, const std::vector<double>& point) {
  Batch points(1, point.size());
  points.set_point(0, point);
  return log_densities(target, points)[0];
}

inline Batch normal_points(const Target& target, std::size_t count, std::uint64_t seed = 1) {
  Batch points(count, target.structure().dimension);
  Random{seed}.fill_normal(points.lanes());
  return points;
}

inline Batch prior_points(const Target& target, std::size_t count) {
  Batch points(count, target.structure().dimension);
  target.evaluator()->draw_prior(Random{1}, points);
  return points;
}

/// The user's variables at each point, as one chain.
inline Draws reported_at(const Target& target, const Batch& points) {
  Draws draws(target.structure().variables, 1, points.size());
  Batch values(points.size(), draws.columns());
  target.evaluator()->report(points, Random{2}, values);
  for (std::size_t c = 0; c < draws.columns(); ++c) {
    for (std::size_t i = 0; i < points.size(); ++i) draws.column(c)[i] = values(i, c);
  }
  return draws;
}

inline std::span<const double> column_of(const Draws& draws, const std::string& name,
                                         std::size_t element = 0) {
  return draws.column(draws.first_column(name) + element);
}

/// For independent draws: their mean and variance are within 4.5 standard errors of these.
inline void expect_moments(std::span<const double> draws, double mean, double sd) {
  const auto count = static_cast<double>(draws.size());
  double second = 0;
  double fourth = 0;
  for (const double x : draws) {
    second += std::pow(x - mean, 2) / count;
    fourth += std::pow(x - mean, 4) / count;
  }
  EXPECT_NEAR(std::accumulate(draws.begin(), draws.end(), 0.0) / count, mean,
              4.5 * sd / std::sqrt(count));
  EXPECT_NEAR(second, sd * sd, 4.5 * std::sqrt((fourth - second * second) / count));
}

inline void expect_gradient_matches(const Target& target) {
  constexpr double kStep = 1e-6;
  const Batch points = normal_points(target, 1);
  Batch gradients(1, points.dimension());
  std::vector<double> value(1);
  target.evaluator()->log_density(points, value, &gradients);
  EXPECT_NEAR(value[0], log_densities(target, points)[0], 1e-12 * std::abs(value[0]));
  for (std::size_t j = 0; j < points.dimension(); ++j) {
    std::vector<double> ahead = points.point(0);
    std::vector<double> behind = ahead;
    ahead[j] += kStep;
    behind[j] -= kStep;
    const double slope =
        (log_density_at(target, ahead) - log_density_at(target, behind)) / (2 * kStep);
    EXPECT_NEAR(gradients(0, j), slope, 1e-6 * (1 + std::abs(slope) + std::abs(value[0])))
        << target.describe_coordinate(j);
  }
}

/// The same posterior under an arbitrary centring.
inline std::shared_ptr<const Target> oddly_centred(const Target& target) {
  std::vector<double> centring = target.centring();
  Random random{3};
  for (double& number : centring) number = 2 * random.uniform();
  return target.recentre(centring, {}).target;
}

}  // namespace pushforward
