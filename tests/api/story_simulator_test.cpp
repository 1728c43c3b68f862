#include "pushforward/model/story_simulator.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "estimators/calibration_distance.hpp"
#include "pushforward/api/model.hpp"
#include "pushforward/model/story.hpp"

namespace pushforward {
namespace {

TEST(StorySimulator, ThePathwiseGradientOfTheDistanceMatchesDifferences) {
  const Model model(R"(data x, y
    param r, b, s > 0
    y[1] ~ normal(0, 1)
    for t in 2:60 { y[t] ~ normal(r * tanh(y[t-1]) + b * x[t], s) })");
  std::vector<double> x(60);
  for (std::size_t t = 0; t < x.size(); ++t) x[t] = std::sin(t);
  const Data inputs{{"x", x}, {"r", 0.5}, {"b", 1.0}, {"s", 2.0}};
  const auto family = simulator(model.storyteller()(as_data(simulate(model, inputs), 0, inputs)));
  const Experiment& experiment = family->experiment();
  ASSERT_TRUE(experiment.pathwise);
  EXPECT_NEAR(experiment.start[2], std::log(2.0), 1e-12);

  Panel panel = find_panels(experiment.measured, experiment.inputs)[0];
  panel.window = 3;
  const std::vector<double> measured = flatten(experiment.measured);
  const std::vector rows{StandardRows(panel, measured)};
  const auto features = energy_features(rows, measured, 3, {});
  SimulationRuns runs(*family, {}, true);
  Discrepancy discrepancy(runs, *features);

  constexpr double kStep = 1e-7;
  Matrix points = repeated_row(experiment.start, 4);
  for (std::size_t j = 0; j < 3; ++j) points(j + 1, j) += kStep;
  Matrix gradients;
  const std::vector<double> distances = discrepancy.distances(points, {{}, 3}, &gradients);
  for (std::size_t j = 0; j < 3; ++j) {
    EXPECT_NEAR(gradients(0, j), (distances[j + 1] - distances[0]) / kStep, 1e-4);
  }
}

}  // namespace
}  // namespace pushforward
