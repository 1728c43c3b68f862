#include "pushforward/numerics/random.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <vector>

#include "support/simd.hpp"

namespace pushforward {
namespace {

constexpr std::size_t kSampleSize = 40'000;

double standard_normal_cdf(double x) { return std::erfc(-x / std::numbers::sqrt2) / 2; }

/// Kolmogorov's test, which a right sampler fails once in 100,000 seeds.
void expect_distribution(std::vector<double> sample, const std::function<double(double)>& cdf) {
  std::sort(sample.begin(), sample.end());
  const auto n = static_cast<double>(sample.size());
  double distance = 0;
  for (std::size_t i = 0; i < sample.size(); ++i) {
    distance = std::max(distance, std::abs(cdf(sample[i]) - (i + 0.5) / n));
  }
  EXPECT_LT(distance * std::sqrt(n), 2.47);
}

std::vector<double> repeated(const std::function<double()>& draw) {
  std::vector<double> sample(kSampleSize);
  std::generate(sample.begin(), sample.end(), draw);
  return sample;
}

std::vector<double> all_lanes(const std::vector<Lanes>& lanes) {
  std::vector<double> values;
  for (const Lanes& each : lanes) {
    values.insert(values.end(), each.values.begin(), each.values.end());
  }
  return values;
}

TEST(Random, MatchesThePublishedPhiloxVector) {
  EXPECT_EQ(Random{}.bits(), 0x6627'e8d5'e169'c58dU);
}

TEST(Random, TheFirstLaneIsTheScalarStreamOnEveryTarget) {
  on_each_simd_target([] {
    Random scalar{0x0123'4567'89AB'CDEF, 0xFFFF'FFFE};
    Random vector = scalar;
    std::vector<Lanes> values(7);
    vector.fill_uniform(values);
    for (std::size_t i = 0; i < values.size(); i += 2) EXPECT_EQ(values[i][0], scalar.uniform());
    EXPECT_EQ(vector.counter, scalar.counter);
  });
}

TEST(Random, VectorDrawsAreIndependentAndHaveTheirDistributions) {
  on_each_simd_target([] {
    Random random{1};
    std::vector<Lanes> lanes(kSampleSize / kLanes);
    random.fill_uniform(lanes);
    expect_distribution(all_lanes(lanes), [](double x) { return x; });
    random.fill_normal(lanes);
    const std::vector<double> z = all_lanes(lanes);
    expect_distribution(z, standard_normal_cdf);
    for (const std::size_t gap : {std::size_t{1}, kLanes}) {
      std::vector<double> sums;
      for (std::size_t i = 0; i + gap < z.size(); i += 2 * kLanes) {
        sums.push_back((z[i] + z[i + gap]) / std::numbers::sqrt2);
      }
      expect_distribution(sums, standard_normal_cdf);
    }
  });
}

TEST(Random, ScalarDrawsHaveTheirDistributions) {
  Random random{2};
  expect_distribution(repeated([&] { return random.normal(); }), standard_normal_cdf);
  expect_distribution(repeated([&] { return random.gamma(0.5); }),
                      [](double x) { return std::erf(std::sqrt(x)); });
  expect_distribution(repeated([&] { return random.gamma(2); }),
                      [](double x) { return 1 - (1 + x) * std::exp(-x); });
  expect_distribution(repeated([&] { return random.below(7) + random.uniform(); }),
                      [](double x) { return x / 7; });
  EXPECT_TRUE(std::isnan(random.gamma(-1)));
}

TEST(Random, SplitsIgnoreTheCounterAndDifferFromEachOther) {
  EXPECT_EQ((Random{3, 0}.split(5).key), (Random{3, 99}.split(5).key));
  std::uint64_t index = 0;
  expect_distribution(repeated([&] { return Random{3}.split(index++).uniform(); }),
                      [](double x) { return x; });
}

TEST(SimdTarget, EachOneCanBeChosen) {
  std::vector<std::string> chosen;
  on_each_simd_target([&] { chosen.push_back(simd_target()); });
  EXPECT_EQ(chosen, simd_targets());
}

}  // namespace
}  // namespace pushforward
