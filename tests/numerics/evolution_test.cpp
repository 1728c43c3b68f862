#include "numerics/evolution.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace pushforward {
namespace {

template <class Function>
Evolution evolve(const Function& function, std::vector<double> start) {
  Evolution search(std::move(start), Random{1});
  while (!search.done()) {
    std::vector<double> values(search.points().rows());
    for (std::size_t k = 0; k < values.size(); ++k) values[k] = function(search.points().row(k));
    search.tell(values);
  }
  return search;
}

TEST(Evolution, FollowsRosenbrocksValleyBesideARegionOfNaN) {
  const Evolution search = evolve(
      [](std::span<const double> x) {
        return x[0] < -1.5 ? NAN : 100 * std::pow(x[1] - x[0] * x[0], 2) + std::pow(1 - x[0], 2);
      },
      {-1.2, 1});
  EXPECT_EQ(search.state(), Evolution::State::kConverged);
  EXPECT_NEAR(search.best_point()[0], 1, 1e-4);
  EXPECT_LT(search.evaluations(), 2000);
}

TEST(Evolution, SaysWhenThereIsNoMinimum) {
  const Evolution search = evolve([](std::span<const double> x) { return x[0]; }, {0});
  EXPECT_EQ(search.state(), Evolution::State::kOutOfEvaluations);
}

}  // namespace
}  // namespace pushforward
