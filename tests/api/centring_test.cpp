#include "api/probe.hpp"

namespace pushforward {
namespace {

/// Where every conditional is normal, the fitted map leaves each u standard normal.
void expect_standard_normal(const Target& target, double tolerance) {
  const Batch points = normal_points(target, 8, 5);
  Batch gradients(points.size(), points.dimension());
  std::vector<double> values(points.size());
  target.evaluator()->log_density(points, values, &gradients);
  for (std::size_t i = 0; i < points.size(); ++i) {
    for (std::size_t j = 1; j < points.dimension(); ++j) {
      EXPECT_NEAR(gradients(i, j), -points(i, j), tolerance) << target.describe_coordinate(j);
    }
  }
}

std::shared_ptr<const Target> refitted(std::shared_ptr<const Target> target, int rounds) {
  for (int round = 0; round < rounds; ++round) {
    target = target->recentre(target->fit_centring(normal_points(*target, 16)), {}).target;
  }
  return target;
}

TEST(Centring, IsExactForNormalGroupsAtAnyScale) {
  for (const double scale : {1e-20, 1.0, 1e6}) {
    const auto target = posterior_of(
        "data scale, y\ns ~ lognormal(0, 1)\nx ~ normal(zeros(2), scale * s)\ny ~ normal(x, [1, "
        "3])",
        {{"scale", scale}, {"y", {2.0, -5.0}}});
    const auto exact = target->recentre(std::vector{1.0, 1.0 / 9, 2.0, -5.0}, {}).target;
    expect_standard_normal(*exact, 1e-9);
    expect_standard_normal(*refitted(target, 2), 1e-8);
  }
}

TEST(Centring, FollowsTheScaleOfTheNoise) {
  const auto target = posterior_of(
      "data y\nx ~ multi_normal(zeros(2), 9 * identity(2))\nn ~ lognormal(0, 1)\ny ~ normal(x, "
      "n^3)",
      {{"y", {2.0, -5.0}}});
  const auto exact = target->recentre(std::vector{1.0, 1.0, 2.0, -5.0}, {}).target;
  expect_standard_normal(*exact, 1e-6);
  EXPECT_THAT(target->fit_centring(normal_points(*target, 16)),
              testing::Pointwise(testing::DoubleNear(1e-6), exact->centring()));
}

TEST(Centring, FindsTheSmootherOfAChain) {
  const std::string observed = "\ny ~ normal(x, 0.5)";
  const Data data{{"y", {1.0, 2.0, 0.0, -1.0, 3.0}}};
  expect_standard_normal(
      *refitted(posterior_of(
                    "data y\nx[1] ~ normal(0, 1)\nfor t in 2:5 { x[t] ~ normal(0.9 * x[t-1], 2) }" +
                        observed,
                    data),
                5),
      1e-8);
  expect_standard_normal(
      *refitted(
          posterior_of("data y\nx ~ multi_normal(zeros(5), exponential_cov(1:5, 1, 2))" + observed,
                       data),
          5),
      1e-8);
}

TEST(Centring, RecentringKeepsEachPoint) {
  const auto target = posterior_of(
      "data y\ns ~ exponential(1)\nm ~ normal(0, s)\nt ~ truncated(cauchy(0, s), lower=0)\n"
      "v ~ multi_normal([m, 1], s * [[2, 1], [1, 3]])\np ~ dirichlet([1, 2, 3])\nx[1] ~ "
      "normal(v[2], t)\n"
      "for k in 2:6 { x[k] ~ student_t(4, x[k-1], t * k) }\ny ~ normal(x[6], sqrt(p[1]))",
      {{"y", 1.0}});
  const Batch points = normal_points(*target, 11);
  const Recentred moved = target->recentre(oddly_centred(*target)->centring(), points);
  const Draws before = reported_at(*target, points);
  const Draws after = reported_at(*moved.target, moved.points);
  for (std::size_t c = 0; c < before.columns(); ++c) {
    for (std::size_t i = 0; i < points.size(); ++i) {
      EXPECT_NEAR(after.column(c)[i], before.column(c)[i],
                  1e-9 * (1 + std::abs(before.column(c)[i])));
    }
  }
  expect_gradient_matches(*moved.target);
  EXPECT_THROW(target->recentre(std::vector{1.0}, points), InputError);
}

}  // namespace
}  // namespace pushforward
