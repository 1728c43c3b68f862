#include <gtest/gtest.h>

#include <set>

#include "density/network.hpp"
#include "density/test_tables.hpp"
#include "support/simd.hpp"

namespace pushforward {
namespace {

Examples shifted_normals(std::size_t count, double shift, std::uint64_t seed) {
  Examples examples(standard_normal_start(2)->draw(count, Random{seed}));
  for (std::size_t i = 0; i < count; ++i) examples.points(i, 0) += shift;
  return examples;
}

/// c(x) = slope × the first coordinate.
class LinearLogit final : public Classifier {
 public:
  explicit LinearLogit(double slope) : slope_(slope) {}
  std::vector<double> logits(const Batch& points) const override {
    std::vector<double> values(points.size());
    for (std::size_t i = 0; i < values.size(); ++i) values[i] = slope_ * points(i, 0);
    return values;
  }

 private:
  double slope_;
};

/// Boosts N(0, I) towards N(shift, I), by a classifier of that slope in every round.
BoostResult boost_linearly(double shift, double slope, BoostOptions options) {
  options.learner = [slope](auto&&...) { return std::make_shared<LinearLogit>(slope); };
  return boost_density(Domain(2), standard_normal_start(2), shifted_normals(10000, shift, 1),
                       shifted_normals(10000, shift, 2), options, Random{3});
}

double ring_divergence(const Density& density) {
  const Table grid = grid_table({midpoints(-8, 8, 100), midpoints(-8, 8, 100)});
  const std::vector<double> scores = density.score(grid);
  double total = 0;
  for (std::size_t i = 0; i < scores.size(); ++i) {
    const double truth = ring_log_density(grid.columns[0].values[i], grid.columns[1].values[i]);
    total += std::exp(truth) * (truth - scores[i]) * 0.16 * 0.16;
  }
  return total;
}

// exp(α c) N(0, 1) with c = 2 x is N(2 α, 1), and log Z = 2 α².
TEST(Boosting, LineSearchAndNormaliserMatchTheClosedForm) {
  const BoostResult result = boost_linearly(1, 2, {});
  ASSERT_EQ(result.rounds.size(), 2U);
  const Round& round = result.rounds[0];
  EXPECT_NEAR(round.step, 0.5, 0.051);
  EXPECT_NEAR(round.gain, 0.5, 4 * round.gain_error);
  EXPECT_NEAR(round.accuracy, (0.8413 + 0.5) / 2, 0.012);
  EXPECT_FALSE(result.rounds[1].kept);
  const Normaliser& normaliser = result.density.normaliser;
  EXPECT_NEAR(normaliser.log_value, 2 * round.step * round.step, 4 * normaliser.error);
  EXPECT_LE(normaliser.error, 0.0025);
}

TEST(Boosting, TheTheorysStepFollowsFromTheEdges) {
  BoostOptions options{.step_rule = StepRule::kTheory, .max_rounds = 1, .stop_early = false};
  options.learner = tree_learner({.max_trees = 30, .depth = 2});
  const Examples held_out = shifted_normals(2000, 1, 2);
  const BoostResult result =
      boost_density(Domain(2), standard_normal_start(2), shifted_normals(2000, 1, 1), held_out,
                    options, Random{3});
  const Round& round = result.rounds[0];
  const double largest =
      held_out.mean(result.density.terms[0].classifier->logits(held_out.points)) / round.data_edge;
  EXPECT_GT(round.model_edge, 0);
  EXPECT_NEAR(round.step, std::log((1 + round.model_edge) / (1 - round.model_edge)) / (2 * largest),
              1e-12);
  EXPECT_GT(round.gain, 0);
}

TEST(Boosting, AnnealsWhenTheWeightsDegenerate) {
  const Boosted density =
      boost_linearly(6, 12, {.step_rule = StepRule::kFixed, .max_rounds = 1, .stop_early = false})
          .density;
  EXPECT_TRUE(density.normaliser.annealed());
  EXPECT_NEAR(density.normaliser.log_value, 18, 4 * density.normaliser.error + 1e-3);
  const Batch draws = density.draw(2000, Random{4});
  std::set<double> distinct;
  for (std::size_t i = 0; i < draws.size(); ++i) distinct.insert(draws(i, 0));
  EXPECT_EQ(distinct.size(), 2000U);
  EXPECT_NEAR(mean_of(std::vector(distinct.begin(), distinct.end())), 6, 4 / std::sqrt(2000));
}

// log dN(1, 1)/dN(0, 1) = x - 1/2, whose variance is 1.
TEST(Boosting, ClassifiersEstimateTheLogRatio) {
  const Examples probes = shifted_normals(1001, 0.5, 5);
  for (const Learner& learner : {tree_learner({.depth = 2}), network_learner({.hidden = {5, 5}})}) {
    on_each_simd_target([&] {
      const ClassifierPointer classifier =
          learner({shifted_normals(3000, 1, 1), shifted_normals(6000, 0, 2)},
                  {shifted_normals(1000, 1, 3), shifted_normals(1000, 0, 4)}, Random{},
                  [] { return true; });
      std::vector<double> errors = classifier->logits(probes.points);
      EXPECT_EQ(load_classifier(classifier->save(), 2)->logits(probes.points), errors);
      for (std::size_t i = 0; i < errors.size(); ++i) {
        errors[i] = std::pow(errors[i] - (probes.points(i, 0) - 0.5), 2);
      }
      EXPECT_LT(mean_of(errors), 0.1);
    });
  }
}

TEST(Boosting, LearnsTheRingWithThePapersSettings) {
  const Density density = Density::fit(
      drawn_table(1000, ring_row),
      {.start = standard_normal_start(2),
       .boosting = {network_learner({.hidden = {5, 5}}), StepRule::kFixed, 0.5, 6, false}});
  const std::vector<Round>& rounds = density.record().rounds;
  EXPECT_GT(rounds.front().accuracy, 0.9);
  EXPECT_LT(rounds.back().accuracy, 0.65);
  // The paper's figure for round 4. benchmarks/density/ring.py takes the median over seeds.
  EXPECT_LT(ring_divergence(density), 0.29);
}

TEST(Boosting, LearnsTheRingWithDefaults) {
  EXPECT_LT(ring_divergence(Density::fit(drawn_table(1000, ring_row))), 0.05);
}

void expect_network_gradient(const Tile* half_width) {
  Random random{1};
  std::vector<Tile> input(5);
  Tile y;
  for (Tile* tile : {&y, &input[0], &input[1], &input[2], &input[3], &input[4]}) {
    for (float& value : tile->values) value = static_cast<float>(random.normal());
  }
  Network network(5, std::vector<std::size_t>{7, 6}, std::vector<float>(24), Activation::kSwish,
                  random);
  for (float& value : network.parameters()) value = static_cast<float>(0.4 * random.normal());
  Network::Workspace workspace;
  const auto total = [&] {
    Tile values;
    tiles::logistic_mixture(network.forward(input, workspace, true), y, half_width, true, values);
    return std::accumulate(values.values.begin(), values.values.end(), 0.0);
  };
  total();
  std::vector<float> gradient(network.parameters().size());
  network.backward(input, workspace, gradient);
  for (std::size_t i = 0; i < gradient.size(); i += 3) {
    network.parameters()[i] += 0x1p-9F;
    const double above = total();
    network.parameters()[i] -= 0x1p-8F;
    EXPECT_NEAR(gradient[i], (above - total()) * 0x1p8, 0.05) << i;
    network.parameters()[i] += 0x1p-9F;
  }
}

TEST(DensityNetwork, GradientsMatchDifferences) {
  Tile half_width;
  half_width.values.fill(0.7F);
  on_each_simd_target([&] {
    expect_network_gradient(nullptr);
    expect_network_gradient(&half_width);
  });
}

}  // namespace
}  // namespace pushforward
