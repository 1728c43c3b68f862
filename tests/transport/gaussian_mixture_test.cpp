#include "pushforward/transport/gaussian_mixture.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <numbers>

#include "pushforward/numerics/error.hpp"
#include "pushforward/numerics/threads.hpp"

namespace pushforward {
namespace {

GaussianMixture::Component planar(double weight, double x, double y, double a, double b, double c) {
  Matrix factor(2, 2);
  factor(0, 0) = a;
  factor(1, 0) = b;
  factor(1, 1) = c;
  return {weight, {x, y}, factor};
}

GaussianMixture three_clusters() {
  return GaussianMixture(
      {planar(5, 0, 0, 1, 0.8, 0.3), planar(3, 6, -2, 0.5, 0, 2), planar(2, -4, 5, 1, -1, 1)});
}

Batch mixture_draws(const GaussianMixture& mixture, std::size_t count, std::uint64_t seed) {
  Batch points(count, mixture.dimension());
  mixture.draw(Random{seed}, points);
  return points;
}

std::vector<double> mixture_scores(const GaussianMixture& mixture, const Batch& points) {
  std::vector<double> values(points.size());
  mixture.log_density(points, values);
  return values;
}

double mixture_divergence(const GaussianMixture& truth, const GaussianMixture& fit) {
  const Batch points = mixture_draws(truth, 20000, 99);
  const std::vector<double> p = mixture_scores(truth, points);
  const std::vector<double> q = mixture_scores(fit, points);
  double total = 0;
  for (std::size_t i = 0; i < p.size(); ++i) total += p[i] - q[i];
  return total / static_cast<double>(p.size());
}

TEST(GaussianMixture, MatchesTheClosedForm) {
  const Batch points = mixture_draws(three_clusters(), 21, 1);
  const std::vector<double> values = mixture_scores(three_clusters(), points);
  const GaussianMixture mixture = three_clusters();
  for (std::size_t i = 0; i < points.size(); ++i) {
    double density = 0;
    for (const auto& [weight, mean, factor] : mixture.components()) {
      const double u = (points(i, 0) - mean[0]) / factor(0, 0);
      const double v = (points(i, 1) - mean[1] - factor(1, 0) * u) / factor(1, 1);
      density += weight * std::exp(-(u * u + v * v) / 2) /
                 (2 * std::numbers::pi * factor(0, 0) * factor(1, 1));
    }
    EXPECT_NEAR(values[i], std::log(density), 1e-12);
  }
}

TEST(GaussianMixture, ConditionalIsProportionalToTheJoint) {
  Batch noise(200, 4);
  Random{4}.fill_uniform(noise.lanes());
  const GaussianMixture mixture = fit_gaussian_mixture(noise, {}, {3, 3});
  const double unknown = std::nan("");
  const GaussianMixture conditional = mixture.conditional(std::vector{unknown, 0.3, unknown, 0.6});
  const Batch parts = mixture_draws(conditional, 9, 5);
  Batch joint(9, 4);
  for (std::size_t i = 0; i < 9; ++i) {
    joint.set_point(i, std::vector{parts(i, 0), 0.3, parts(i, 1), 0.6});
  }
  const std::vector<double> p = mixture_scores(mixture, joint);
  const std::vector<double> q = mixture_scores(conditional, parts);
  for (std::size_t i = 1; i < 9; ++i) EXPECT_NEAR(p[i] - q[i], p[0] - q[0], 1e-10);
}

// A fit of k parameters to n points is about k / 2n nats from the truth.
TEST(GaussianMixture, FitFindsTheClustersAtAnyThreadCount) {
  const Batch points = mixture_draws(three_clusters(), 3001, 2);
  const GaussianMixture fit = fit_gaussian_mixture(points);
  EXPECT_LT(mixture_divergence(three_clusters(), fit), 0.015);
  with_threads(1, [&] {
    EXPECT_EQ(mixture_scores(fit_gaussian_mixture(points), points), mixture_scores(fit, points));
  });
  EXPECT_EQ(mixture_scores(GaussianMixture::load(fit.save()), points), mixture_scores(fit, points));
}

TEST(GaussianMixture, FitFollowsImportanceWeights) {
  const GaussianMixture wide({planar(1, 0, 0, 5, 0, 5)});
  const Batch points = mixture_draws(wide, 20000, 3);
  std::vector<double> weights = mixture_scores(three_clusters(), points);
  const std::vector<double> proposal = mixture_scores(wide, points);
  for (std::size_t i = 0; i < weights.size(); ++i) weights[i] = std::exp(weights[i] - proposal[i]);
  EXPECT_LT(mixture_divergence(three_clusters(), fit_gaussian_mixture(points, weights)), 0.02);
}

TEST(GaussianMixture, FitSurvivesDegeneratePoints) {
  Batch points(3, 7);
  for (std::size_t i = 0; i < 3; ++i) points(i, 0) = points(i, 1) = static_cast<double>(i);
  for (const double value : mixture_scores(fit_gaussian_mixture(points), points)) {
    EXPECT_TRUE(std::isfinite(value));
  }
  EXPECT_THROW(fit_gaussian_mixture(Batch(0, 2)), InputError);
}

}  // namespace
}  // namespace pushforward
