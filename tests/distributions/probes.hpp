#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "pushforward/distributions/distribution.hpp"
#include "support/graph.hpp"

namespace pushforward {

using Numbers = std::vector<double>;

inline Numbers numbers_of(const Tensor& constant) {
  const std::span<const double> values = constant.flat().constant().values();
  return {values.begin(), values.end()};
}

/// Values of this shape, one for each repeat.
inline Tensor each_of(const Numbers& values, const Shape& shape = {}) {
  return {Expr(Array(values)), shape, values.size() / element_count(shape)};
}

inline Source source_of(const std::string& family, const Numbers& arguments) {
  return make_source(family, std::vector<Tensor>(arguments.begin(), arguments.end()));
}

using Method = Tensor (Family::*)(const Distribution&, const Tensor&) const;

inline Tensor method_at(const Source& source, Method method, const Tensor& x) {
  const Distribution distribution = source.expand(x.shape(), x.repeats());
  return (*distribution.family.*method)(distribution,
                                        {x.flat(), distribution.event, distribution.count});
}

inline double log_density_at(const Source& source, const Array& x) {
  return numbers_of(method_at(source, &Family::log_density, x))[0];
}

inline Tensor draw_of(const Source& source, const Shape& shape = {}, std::size_t repeats = 1) {
  const Distribution distribution = source.expand(shape, repeats);
  return distribution.family->draw(distribution);
}

/// kLanes runs of `output`, one after the other. The noise is the same in every call.
inline Numbers simulate_lanes(const Expr& output, const Expr& input = Expr::input(0),
                              const Numbers& point = {}) {
  Frame frame(Program({&input, 1}, {&output, 1}));
  std::ranges::transform(point, frame.input(0).begin(), Lanes::all);
  Random random{20};
  frame.draw_noise(random);
  frame.run();
  Numbers values;
  const std::span<const Lanes> result = frame.output(0);
  for (std::size_t lane = 0; lane < kLanes; ++lane) {
    for (const Lanes& lanes : result) values.push_back(lanes[lane]);
  }
  return values;
}

inline constexpr std::size_t kSampleSize = 16'000;

inline Numbers sample_of(const Source& source, const Shape& shape = {}) {
  return simulate_lanes(draw_of(source, shape, kSampleSize / kLanes).flat());
}

/// Kolmogorov's test, which a right sample fails with probability 2e-5.
inline void expect_uniform(Numbers values) {
  ASSERT_TRUE(std::ranges::all_of(values, [](double u) { return u >= 0 && u <= 1 + 1e-9; }));
  std::sort(values.begin(), values.end());
  const auto count = static_cast<double>(values.size());
  double distance = 0;
  for (std::size_t i = 0; i < values.size(); ++i) {
    distance = std::max(distance, std::abs(values[i] - (static_cast<double>(i) + 0.5) / count));
  }
  EXPECT_LT(distance * std::sqrt(count), 2.4);
}

inline bool counts_in_integers(const Source& source) {
  return source.family->support(source.expand(source.shape(), 1)).kind == Support::Kind::kInteger;
}

/// Tests draws through the CDF. That of an integer is lowered by a random share of its mass.
inline void expect_drawn_from(const Source& source, const Numbers& draws) {
  Numbers levels = numbers_of(method_at(source, &Family::log_cdf, each_of(draws)));
  for (double& level : levels) level = std::exp(level);
  if (counts_in_integers(source)) {
    const Numbers log_masses = numbers_of(method_at(source, &Family::log_density, each_of(draws)));
    Random random{21};
    for (std::size_t i = 0; i < levels.size(); ++i)
      levels[i] -= random.uniform() * std::exp(log_masses[i]);
  }
  expect_uniform(levels);
}

/// Within 4.5 standard errors.
inline void expect_mean(const Numbers& values, double expected) {
  const auto count = static_cast<double>(values.size());
  double error = 0;
  double squares = 0;
  for (const double value : values) {
    error += (value - expected) / count;
    squares += (value - expected) * (value - expected) / count;
  }
  EXPECT_NEAR(expected + error, expected,
              4.5 * std::sqrt((squares - error * error) / count) + 1e-12);
}

}  // namespace pushforward
