#include "pushforward/estimators/calibrate.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "estimators/calibration_distance.hpp"

namespace pushforward {
namespace {

Data measured_by(const SimulatorFunction& function, const std::vector<double>& truth,
                 std::size_t rows, std::uint64_t seed) {
  std::vector<double> y(rows);
  function(truth, seed, y);
  return {{"y", Array(std::move(y))}};
}

void shifted_normal(std::span<const double> theta, std::uint64_t seed, std::span<double> y) {
  Random random{seed};
  for (double& value : y) value = theta[0] + theta[1] * random.normal();
}

/// The times between departures from an M/G/1 queue.
void single_server(std::span<const double> theta, std::uint64_t seed, std::span<double> gaps) {
  Random random{seed};
  double arrival = 0;
  double departure = 0;
  for (double& gap : gaps) {
    arrival -= std::log(random.uniform()) / theta[2];
    gap = theta[0] + theta[1] * random.uniform() + std::max(arrival - departure, 0.0);
    departure += gap;
  }
}

TEST(Calibrate, RecoversAQueue) {
  const std::vector<double> truth{1, 4, 0.2};
  const Calibration fit =
      calibrate(*external_simulator(single_server, {{"least", 0}, {"spread", 0}, {"rate", 0}},
                                    measured_by(single_server, truth, 1000, 1)));
  EXPECT_TRUE(fit.verdict.trusted);
  for (std::size_t j = 0; j < truth.size(); ++j) {
    EXPECT_LT(fit.summary[j].standard_error, 0.1 * truth[j]);
    EXPECT_NEAR(fit.summary[j].estimate, truth[j], 4 * fit.summary[j].standard_error);
  }
}

TEST(Calibrate, IntervalsCover) {
  constexpr std::size_t kRepeats = 200;
  const std::vector<double> truth{1, 2};
  std::vector<double> covered(2);
  for (std::size_t r = 0; r < kRepeats; ++r) {
    const Calibration fit =
        calibrate(*external_simulator(shifted_normal, {{"a"}, {"s", 0}},
                                      measured_by(shifted_normal, truth, 39, r)),
                  {.seed = r, .window = 1, .starts = 1});
    for (std::size_t j = 0; j < 2; ++j) {
      covered[j] += fit.summary[j].lower < truth[j] && truth[j] < fit.summary[j].upper ? 1 : 0;
    }
  }
  for (const double count : covered) EXPECT_NEAR(count / kRepeats, 0.9, 0.05);
}

// On a line it is 2 E|X − Y| − E|X − X'| − E|Y − Y'|, here of asinh of the standard values.
TEST(EnergyFeatures, GiveTheEnergyDistance) {
  constexpr std::size_t kRows = 1000;
  const auto simulator = external_simulator(shifted_normal, {{"a"}, {"s"}},
                                            measured_by(shifted_normal, {0, 1}, kRows, 1));
  const Data& measured = simulator->experiment().measured;
  const std::vector<double> x = flatten(measured);
  const std::vector rows{StandardRows(find_panels(measured, {})[0], x)};
  const auto features = energy_features(rows, x, 2, {});
  SimulationRuns runs(*simulator, {}, false);
  const Matrix point = repeated_row(std::vector{0.3, 0.6});

  const std::vector<double> a = sorted_column(rows[0].rows_of(x, kRows), 0);
  const std::vector<double> b =
      sorted_column(rows[0].rows_of(runs.generate(point, {}, 1).row(0), kRows), 0);
  const auto gap = [](double s, double t) { return std::abs(std::asinh(s) - std::asinh(t)); };
  double energy = 0;
  for (std::size_t i = 0; i < kRows; ++i) {
    for (std::size_t j = 0; j < kRows; ++j) {
      energy += (2 * gap(a[i], b[j]) - gap(a[i], a[j]) - gap(b[i], b[j])) / kRows;
    }
  }
  EXPECT_NEAR(Discrepancy(runs, *features).distances(point, {})[0], energy, 0.05 * energy);
}

}  // namespace
}  // namespace pushforward
