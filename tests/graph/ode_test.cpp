#include "pushforward/graph/ode.hpp"

#include <gmock/gmock.h>

#include <array>
#include <cmath>
#include <numbers>

#include "pushforward/graph/explain.hpp"
#include "pushforward/graph/functions.hpp"
#include "support/errors.hpp"
#include "support/graph.hpp"
#include "support/simd.hpp"

namespace pushforward {
namespace {

using testing::HasSubstr;
using OdeArguments = std::span<const Tensor>;

constexpr OdeOptions kTightOde{1e-12, 1e-12};

Tensor ode_entry(const Tensor& vector, std::uint32_t i) { return take(vector, {i}, {}); }

Tensor decay(const Tensor& /*t*/, const Tensor& z, OdeArguments rate) { return -rate[0] * z; }

Tensor predator_and_prey(const Tensor& /*t*/, const Tensor& z, OdeArguments arguments) {
  const auto theta = [&](std::uint32_t i) { return ode_entry(arguments[0], i); };
  const Tensor prey = ode_entry(z, 0);
  const Tensor predators = ode_entry(z, 1);
  return stack(std::array{(theta(0) - theta(1) * predators) * prey,
                          (theta(3) * prey - theta(2)) * predators});
}

/// From (z0, theta).
Tensor populations(const Expr& x, const OdeOptions& options = {}) {
  return ode(predator_and_prey, {slice(x, 0, 2), {2}}, 0, Array{0, 1, 2.5, 2.5, 7, 20},
             std::array{Tensor(slice(x, 2, 4), {4})}, options);
}

std::vector<double> hares_and_lynxes() { return {33, 6, 0.55, 0.028, 0.8, 0.024}; }

std::string ode_failure(const OdeFunction& f, double z0, const Tensor& times = Array{2}) {
  const Expr x = Expr::input(1);
  const Expr solution = ode(f, {x, {}}, 0, times, {}).flat();
  EXPECT_TRUE(std::isnan(evaluate_at(solution, x, {z0})[0]));
  Substitution point;
  point.bind(x, z0);
  return explain_failure(solution, point);
}

TEST(Ode, FollowsAForcedOscillatorBetweenItsSteps) {
  // z'' = -z + cos 2t from rest is (cos t - cos 2t) / 3.
  const auto f = [](const Tensor& t, const Tensor& z, OdeArguments) {
    return stack(std::array{ode_entry(z, 1), cos(2 * t) - ode_entry(z, 0)});
  };
  std::vector<double> times(400);
  for (std::size_t i = 0; i < times.size(); ++i) times[i] = 0.03 * static_cast<double>(i);
  on_each_simd_target([&] {
    for (const double tolerance : {1e-6, 1e-10}) {
      const Tensor z = ode(f, Array{0, 0}, 0, Array(times), {}, {tolerance, tolerance});
      ASSERT_EQ(z.shape(), (Shape{400, 2}));
      for (std::size_t i = 0; i < times.size(); ++i) {
        EXPECT_NEAR(z.flat().constant()[2 * i], (std::cos(times[i]) - std::cos(2 * times[i])) / 3,
                    3 * tolerance);
      }
    }
  });
}

TEST(Ode, DoesNotStepOverPulsesFromRest) {
  const auto integral = [](const std::function<Tensor(const Tensor&)>& rate) {
    const auto f = [&](const Tensor& t, const Tensor&, OdeArguments) { return rate(t); };
    return ode(f, 0, 0, Array{50}, {}).flat().constant()[0];
  };
  // A jump costs some hundred times the tolerance, as in any solver that does not locate it.
  EXPECT_NEAR(integral([](const Tensor& t) { return 100 * less(31, t) * less(t, 31.01); }), 1,
              1e-3);
  EXPECT_NEAR(integral([](const Tensor& t) { return less(t - floor(t), 0.02); }), 1, 1e-2);
  EXPECT_NEAR(integral([](const Tensor& t) { return exp(-square(4 * (t - 31))); }),
              std::sqrt(std::numbers::pi) / 4, 1e-5);
}

TEST(Ode, KeepsTheInvariantOfPredatorAndPrey) {
  const Expr x = Expr::input(6);
  const std::vector<double> z = evaluate_at(populations(x).flat(), x, hares_and_lynxes());
  const auto invariant = [&](std::size_t row) {
    return 0.024 * z[2 * row] - 0.8 * std::log(z[2 * row]) + 0.028 * z[2 * row + 1] -
           0.55 * std::log(z[2 * row + 1]);
  };
  EXPECT_EQ(z[0], 33);
  EXPECT_GT(z[2], 45);
  for (std::size_t row = 1; row < 6; ++row) EXPECT_NEAR(invariant(row), invariant(0), 2e-5);
}

TEST(Ode, GradientInStateAndArgumentsMatchesDifferences) {
  const Expr x = Expr::input(6);
  on_each_simd_target([&] {
    expect_gradient_matches_differences(log(populations(x, kTightOde)).flat(), x,
                                        hares_and_lynxes());
  });
}

TEST(Ode, GradientInTimesAndCapturedValuesMatchesDifferences) {
  const Expr x = Expr::input(5);
  const Tensor captured(slice(x, 4, 1), {});
  const auto f = [&](const Tensor& t, const Tensor& z, OdeArguments) {
    return sin(t * z) * exp(captured);
  };
  const Tensor z =
      ode(f, {slice(x, 0, 1), {}}, {slice(x, 1, 1), {}}, {slice(x, 2, 2), {2}}, {}, kTightOde);
  expect_gradient_matches_differences(square(z).flat(), x, {0.7, 0.2, 1.1, 2.3, -0.4});
}

TEST(Ode, SolvesEachRepeatAndSeveralSystems) {
  const Expr x = Expr::input(3);
  const Tensor each = ode(decay, 2, 0, Array{1, 2}, std::array{Tensor(x, {}, 3)}, kTightOde);
  const std::vector<double> rates{0.5, 1, 3};
  const std::vector<double> z = evaluate_at(each.flat(), x, rates);
  for (std::size_t i = 0; i < 6; ++i)
    EXPECT_NEAR(z[i], 2 * std::exp(-rates[i / 2] * (1.0 + i % 2)), 1e-10);
  const Tensor later =
      ode(decay, sum(each), 0, Array{1}, std::array{Tensor(sum(x), {})}, kTightOde);
  expect_gradient_matches_differences(log(later).flat(), x, rates);
}

TEST(Ode, GradientSurvivesATrajectoryTooLongToKeep) {
  const Expr x = Expr::input(1);
  const Tensor z0(broadcast(1.0, 2000), {2000});
  const Tensor z = ode(decay, z0, 0, Array{3}, std::array{Tensor(x, {})}, kTightOde);
  EXPECT_NEAR(evaluate_at(gradient(z.flat(), {&x, 1})[0], x, {0.5})[0], -6000 * std::exp(-1.5),
              1e-6);
}

TEST(Ode, ALaneDoesNotDependOnTheOthers) {
  const Expr x = Expr::input(6);
  const Expr z = populations(x).flat();
  const Expr both = concatenate(std::array{z, gradient(square(z), {&x, 1})[0]});
  const std::vector<double> alone = evaluate_at(both, x, hares_and_lynxes());
  Frame frame(Program({&x, 1}, {&both, 1}));
  Random random{7};
  for (std::size_t i = 0; i < 6; ++i) {
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      frame.input(0)[i][lane] =
          hares_and_lynxes()[i] * (lane == 2 ? 1 : std::exp(3 * random.normal()));
    }
  }
  frame.run();
  for (std::size_t i = 0; i < alone.size(); ++i) EXPECT_EQ(frame.output(0)[i][2], alone[i]);
}

TEST(Ode, SaysWhyItFailed) {
  const auto stiff = [](const Tensor& t, const Tensor& z, OdeArguments) {
    return 1e7 * (cos(t) - z);
  };
  EXPECT_THAT(ode_failure(stiff, 0), HasSubstr("too stiff for the explicit solver"));
  EXPECT_THAT(input_error_of([&] { ode(stiff, 0, 0, Array{2}, {}); }), HasSubstr("too stiff"));
  const auto explosive = [](const Tensor&, const Tensor& z, OdeArguments) { return square(z); };
  EXPECT_THAT(ode_failure(explosive, 1), testing::AllOf(HasSubstr("blows up"), HasSubstr("t = 1")));
  const auto logarithm = [](const Tensor&, const Tensor& z, OdeArguments) { return log(z); };
  EXPECT_THAT(ode_failure(logarithm, -1), HasSubstr("not finite at the start"));
  EXPECT_THAT(ode_failure(logarithm, 2, Array{HUGE_VAL}), HasSubstr("must be finite"));
}

TEST(Ode, RefusesBadShapesAndTimes) {
  const std::array rate{Tensor(1)};
  EXPECT_THAT(input_error_of([&] { ode(decay, 1, 0, Array{1, 3, 2}, rate); }), HasSubstr("time 3"));
  EXPECT_THAT(input_error_of([&] { ode(decay, 1, 0, 1, rate); }), HasSubstr("are a vector"));
  EXPECT_THAT(input_error_of([&] {
                ode(decay, 1, 0, Array{1}, std::array{Tensor(Array{1, 2})});
              }),
              HasSubstr("shape of its state"));
}

}  // namespace
}  // namespace pushforward
