#include "pushforward/mcmc/chains.hpp"

#include <gmock/gmock.h>

#include <numbers>
#include <stdexcept>

#include "mcmc/targets.hpp"
#include "pushforward/numerics/threads.hpp"
#include "pushforward/transport/affine.hpp"
#include "support/errors.hpp"
#include "support/simd.hpp"

namespace pushforward {
namespace {

using namespace test_targets;
using testing::HasSubstr;

Chains banana_chains(std::size_t count, const Formula& formula = skewed_banana) {
  return {smooth(2, formula), diagonal_map({1, 1}, {0.5, 1}), Batch(count, 2), Random{5}, true};
}

std::vector<double> flattened(const Batch& batch) {
  const Matrix rows = batch.rows();
  return {rows.values().begin(), rows.values().end()};
}

const std::vector<Kernel> kOneOfEach{DelayedRejection{}, Hamiltonian{0.3, 4}, Nuts{0.3}};

TEST(Chains, DependOnNeitherLegsNorThreadsNorASave) {
  for (const Kernel& kernel : kOneOfEach) {
    Chains whole = banana_chains(21);
    with_threads(1, [&] { whole.advance({.kernels = {kernel}, .draws = 30}); });
    Chains first = banana_chains(21);
    first.advance({.kernels = {kernel}, .draws = 1, .thin = 7});
    Chains second(first.target(), first.save());
    second.advance({.kernels = {kernel}, .draws = 23});
    EXPECT_EQ(flattened(whole.points()), flattened(second.points()));
    EXPECT_EQ(whole.take_tally().evaluations,
              first.take_tally().evaluations + second.take_tally().evaluations);
  }
}

TEST(Chains, RecordTheTargetsOwnDensityAndGradient) {
  for (const Kernel& kernel : kOneOfEach) {
    const Trace trace =
        banana_chains(8).advance({.kernels = {kernel}, .draws = 5, .record_gradients = true});
    ASSERT_EQ(trace.rows(), 5);
    for (std::size_t i = 0; i < trace.points.size(); ++i) {
      std::vector<double> gradient(2);
      EXPECT_NEAR(trace.statistics(i, kLogDensity), skewed_banana(trace.points.point(i), gradient),
                  1e-10);
      EXPECT_THAT(trace.gradients.point(i),
                  testing::Pointwise(testing::DoubleNear(1e-10), gradient));
    }
  }
}

TEST(Chains, ShowABlackBoxExactlyThePointsThatTheyCount) {
  std::size_t calls = 0;
  const Formula counting = [&](std::span<const double> x, std::span<double> gradient) {
    ++calls;
    return skewed_banana(x, gradient);
  };
  const Structure structure{.dimension = 2, .has_gradient = true, .black_box = true};
  Chains chains(std::make_shared<FormulaTarget>(counting, structure), identity_map(2), Batch(11, 2),
                Random{1}, true);
  chains.advance({.kernels = kOneOfEach, .draws = 10});
  EXPECT_EQ(chains.take_tally().evaluations, calls);
}

TEST(Chains, IntegrateAStandardNormalOfAnyMeanWithoutError) {
  constexpr std::size_t kDimension = 101;
  const auto target = smooth(
      kDimension, chained_normal(std::vector(kDimension, 3.0), std::vector(kDimension, 1.0), 0));
  on_each_simd_target([&] {
    Chains chains(target, identity_map(kDimension), Batch(8, kDimension), Random{1}, true);
    // A step's jitter keeps it a rotation, so even the longest conserves the energy.
    for (const Kernel& kernel :
         std::vector<Kernel>{Hamiltonian{std::numbers::pi / 2, 2}, Nuts{1}}) {
      const Trace trace = chains.advance({.kernels = {kernel}, .draws = 3});
      for (std::size_t i = 0; i < trace.statistics.size(); ++i) {
        EXPECT_NEAR(trace.statistics(i, kAcceptance), 1, 1e-9);
      }
    }
  });
}

TEST(Chains, StopATrajectoryOfNutsOnceItHasTurned) {
  Batch starts(8, 200);
  Random{1}.fill_normal(starts.lanes());
  Chains chains(smooth(200, standard_normal(200)), identity_map(200), starts, Random{2}, true);
  const Trace trace = chains.advance({.kernels = {Nuts{0.14}}, .draws = 4});
  // 15 steps turn through less than π, and 31 through more.
  for (std::size_t i = 0; i < trace.statistics.size(); ++i) {
    EXPECT_EQ(trace.statistics(i, kStepCount), 31);
    EXPECT_EQ(trace.statistics(i, kTreeDepth), 5);
  }
}

TEST(Chains, CallAnUnstableStepADivergenceButNotAWall) {
  const Formula walled = [](std::span<const double> x, std::span<double> gradient) {
    return x[0] < -0.1 ? -HUGE_VAL : standard_normal(2)(x, gradient);
  };
  for (const Kernel& kernel : std::vector<Kernel>{Hamiltonian{0.5, 6}, Nuts{0.5}}) {
    Chains stiff = banana_chains(8, chained_normal({0, 0}, {0.001, 1}, 0));
    const Trace trace = stiff.advance({.kernels = {kernel}, .draws = 5});
    EXPECT_EQ(stiff.take_tally().divergences, 40);
    EXPECT_EQ(trace.statistics(0, kDiverging), 1);
    Chains bounded = banana_chains(8, walled);
    bounded.advance({.kernels = {kernel}, .draws = 20});
    EXPECT_EQ(bounded.take_tally().divergences, 0);
  }
}

TEST(Chains, StayAsTheyWereWhenTheTargetThrows) {
  std::size_t calls_left = 100;
  Chains fragile = banana_chains(8, [&](std::span<const double> x, std::span<double> gradient) {
    if (calls_left-- == 0) throw std::logic_error("out of licences");
    return skewed_banana(x, gradient);
  });
  const Leg leg{.kernels = {Nuts{0.3}}, .draws = 10};
  EXPECT_THROW(fragile.advance(leg), std::logic_error);
  EXPECT_EQ(flattened(fragile.advance(leg).points),
            flattened(banana_chains(8).advance(leg).points));
}

TEST(Chains, NameABadSetting) {
  const auto error_of = [](const Kernel& kernel) {
    return input_error_of([&] { banana_chains(8).advance({.kernels = {kernel}}); });
  };
  EXPECT_THAT(error_of(RandomWalk{0}), HasSubstr("scale"));
  EXPECT_THAT(error_of(Independence{.heavy_share = 1}), HasSubstr("heavy_share"));
  EXPECT_THAT(error_of(Hamiltonian{2}), HasSubstr("step_size"));
  EXPECT_THAT(error_of(Nuts{0.5, 99}), HasSubstr("max_depth"));
  EXPECT_THAT(error_of(CoordinateSweep{{2}}), HasSubstr("less than 2"));
  EXPECT_THAT(error_of(CustomProposal{}), HasSubstr("function"));
}

}  // namespace
}  // namespace pushforward
