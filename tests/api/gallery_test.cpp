// Each example simulates its own data, and conditioning on that data finds the values behind it.
#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "pushforward/api/model.hpp"
#include "pushforward/io/dataset.hpp"

namespace pushforward {
namespace {

struct GalleryEntry {
  std::string name;
  /// An element about which the data says much more than the prior does.
  std::string informed;
  double prior_sd;
};

std::string example_path(const std::string& file) {
  return std::string(PUSHFORWARD_SOURCE_DIR) + "/examples/" + file;
}

class Gallery : public testing::TestWithParam<GalleryEntry> {};

TEST_P(Gallery, RecoversWhatItSimulated) {
  const GalleryEntry& entry = GetParam();
  const Model model = Model::load(example_path(entry.name + ".pf"));
  const Data inputs = read_data({example_path(entry.name + ".json")}).values;
  const Data truth = as_data(simulate(model, inputs, {.seed = 1}), 0, inputs);
  const Fit fit = sample(model, truth, {.seed = 2, .threads = 1, .ess = 400});

  // Under the posterior the truth is one more draw, so it is within a few sd of the mean.
  constexpr double kMostDeviations = 4.5;
  const Array draws = fit[entry.informed];
  const std::size_t count = fit.draws.chains() * fit.draws.length();
  const std::size_t stride = draws.size() / count;
  double mean = 0;
  double squares = 0;
  for (std::size_t i = 0; i < count; ++i) {
    mean += draws[i * stride] / double(count);
    squares += draws[i * stride] * draws[i * stride] / double(count);
  }
  const double sd = std::sqrt(squares - mean * mean);
  EXPECT_LT(sd, 0.7 * entry.prior_sd);
  EXPECT_NEAR(mean, truth.at(entry.informed)[0], kMostDeviations * sd);
}

INSTANTIATE_TEST_SUITE_P(Examples, Gallery,
                         testing::Values(GalleryEntry{"hidden_markov", "mu", 1},
                                         GalleryEntry{"stochastic_volatility", "level", 1},
                                         GalleryEntry{"hierarchical_regression", "typical", 2},
                                         GalleryEntry{"mixture", "mu", 1},
                                         GalleryEntry{"predator_prey", "start", 9.6}),
                         [](const auto& instance) { return instance.param.name; });

// Its weights have a flat prior and symmetries, so it is conditioned by calibration instead.
TEST(GalleryNetwork, SimulatesTheStatesThatItsWeightsGive) {
  const Data inputs = read_data({example_path("recurrent_network.json")}).values;
  const Draws draws = simulate(Model::load(example_path("recurrent_network.pf")), inputs);
  const Array state = draws["state"];
  const Array noise = draws["w"];
  const Array& weights = inputs.at("W");
  ASSERT_EQ(state.size(), 2 * (noise.size() + 1));
  for (std::size_t t = 0; t < noise.size(); ++t) {
    for (std::size_t i = 0; i < 2; ++i) {
      const double drive = weights[2 * i] * state[2 * t] + weights[2 * i + 1] * state[2 * t + 1] +
                           inputs.at("U")[i] * noise[t];
      EXPECT_NEAR(state[2 * t + 2 + i], std::tanh(drive), 1e-12);
    }
  }
}

}  // namespace
}  // namespace pushforward
