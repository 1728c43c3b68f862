#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <vector>

#include "pushforward/graph/passes.hpp"
#include "pushforward/graph/program.hpp"

namespace pushforward {

/// The value of `output` where `input` is `point`. The other lanes hold NaN, which must not matter.
inline std::vector<double> evaluate_at(const Expr& output, const Expr& input,
                                       const std::vector<double>& point) {
  constexpr std::size_t kLane = 5;
  Frame frame(Program({&input, 1}, {&output, 1}));
  for (std::size_t i = 0; i < point.size(); ++i) {
    frame.input(0)[i] = Lanes::all(std::nan(""));
    frame.input(0)[i][kLane] = point[i];
  }
  frame.run();
  std::vector<double> values;
  for (const Lanes& lanes : frame.output(0)) values.push_back(lanes[kLane]);
  return values;
}

/// Compares the gradient of sum(objective) with central differences of fourth order.
inline void expect_gradient_matches_differences(const Expr& objective, const Expr& input,
                                                const std::vector<double>& point) {
  constexpr double kStep = 1e-5;
  const std::vector<double> slopes = evaluate_at(gradient(objective, {&input, 1})[0], input, point);
  for (std::size_t i = 0; i < point.size(); ++i) {
    const auto moved = [&](double step) {
      std::vector<double> other = point;
      other[i] += step;
      return evaluate_at(sum(objective), input, other)[0];
    };
    const double expected =
        (8 * (moved(kStep) - moved(-kStep)) - moved(2 * kStep) + moved(-2 * kStep)) / (12 * kStep);
    const double rounding = 1e-15 * std::abs(moved(0)) / kStep;
    EXPECT_NEAR(slopes[i], expected, 1e-6 * std::max(1.0, std::abs(expected)) + rounding)
        << "element " << i;
  }
}

inline std::vector<double> normal_draws(Random& random, std::size_t count) {
  std::vector<double> draws(count);
  for (double& draw : draws) draw = random.normal();
  return draws;
}

}  // namespace pushforward
