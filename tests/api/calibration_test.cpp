// Simulation-based calibration (Talts et al. 2018, arXiv 1804.06788): simulate, condition, and rank
// the simulated latents among the draws. PUSHFORWARD_CALIBRATION_RUNS sets the number of runs.
#include <algorithm>
#include <cstdio>
#include <cstdlib>

#include "api/probe.hpp"
#include "pushforward/io/dataset.hpp"

namespace pushforward {
namespace {

/// The chance that a correct model fails, at most.
constexpr double kFalseAlarm = 1e-3;

struct GalleryModel {
  std::string name;
  /// As many as take about a second.
  std::size_t quick_runs;
};

std::size_t calibration_runs(const GalleryModel& model) {
  const char* runs = std::getenv("PUSHFORWARD_CALIBRATION_RUNS");
  return runs != nullptr ? std::stoul(runs) : model.quick_runs;
}

/// Uniform on (0, 1) if `truth` is a draw like the others. Ties are broken at random.
double rank_among(std::span<const double> draws, double truth, Random& random) {
  const auto below = std::count_if(draws.begin(), draws.end(), [&](double x) { return x < truth; });
  const auto ties = static_cast<double>(std::count(draws.begin(), draws.end(), truth));
  return (static_cast<double>(below) + random.uniform() * (ties + 1)) /
         static_cast<double>(draws.size() + 1);
}

double distance_from_uniform(std::vector<double> ranks) {
  std::sort(ranks.begin(), ranks.end());
  const auto count = static_cast<double>(ranks.size());
  double distance = 0;
  for (std::size_t i = 0; i < ranks.size(); ++i) {
    const double gap = ranks[i] - static_cast<double>(i) / count;
    distance = std::max({distance, gap, 1 / count - gap});
  }
  return distance;
}

class RankCalibration : public testing::TestWithParam<GalleryModel> {};

TEST_P(RankCalibration, RanksAreUniform) {
  const std::string stem = PUSHFORWARD_SOURCE_DIR "/examples/" + GetParam().name;
  const Model model = Model::load(stem + ".pf");
  const Data inputs = read_data({stem + ".json"}).values;
  const std::size_t runs = calibration_runs(GetParam());
  const Draws truths = simulate(model, inputs, {.draws = runs, .seed = 1});

  Random random{2};
  std::vector<std::string> names;
  std::vector<std::vector<double>> ranks;
  std::size_t distrusted = 0;
  for (std::size_t run = 0; run < runs; ++run) {
    const Fit fit =
        sample(model, as_data(truths, run, inputs), {.seed = run, .threads = 1, .ess = 200});
    distrusted += fit.verdict.trusted ? 0 : 1;
    names = fit.draws.column_names();
    ranks.resize(names.size());
    std::size_t column = 0;
    for (const Variable& variable : fit.draws.variables()) {
      for (std::size_t i = 0; i < element_count(variable.shape); ++i, ++column) {
        const double truth = column_of(truths, variable.name, i)[run];
        ranks[column].push_back(rank_among(fit.draws.column(column), truth, random));
      }
    }
  }

  // The Dvoretzky-Kiefer-Wolfowitz bound, shared among the columns.
  const double limit = std::sqrt(std::log(2 * static_cast<double>(ranks.size()) / kFalseAlarm) /
                                 (2 * static_cast<double>(runs)));
  double worst = 0;
  for (std::size_t column = 0; column < ranks.size(); ++column) {
    const double distance = distance_from_uniform(ranks[column]);
    EXPECT_LT(distance, limit) << names[column];
    worst = std::max(worst, distance);
  }
  std::printf("%s: %zu runs (%zu distrusted), %zu elements, largest distance %.3f, limit %.3f\n",
              GetParam().name.c_str(), runs, distrusted, ranks.size(), worst, limit);
}

INSTANTIATE_TEST_SUITE_P(Gallery, RankCalibration,
                         testing::Values(GalleryModel{"eight_schools", 300},
                                         GalleryModel{"hierarchical_regression", 25},
                                         GalleryModel{"hidden_markov", 20},
                                         GalleryModel{"mixture", 20},
                                         GalleryModel{"stochastic_volatility", 15}),
                         [](const auto& entry) { return entry.param.name; });

}  // namespace
}  // namespace pushforward
