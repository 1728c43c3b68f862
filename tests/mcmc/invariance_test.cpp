// Chains that start from exact draws must still hold exact draws after any kernel, through any map.
// The chains are independent, so each test statistic has a known standard error.
#include <gmock/gmock.h>

#include <string>
#include <tuple>

#include "mcmc/targets.hpp"
#include "pushforward/mcmc/chains.hpp"
#include "pushforward/transport/affine.hpp"
#include "pushforward/transport/composed.hpp"
#include "pushforward/transport/fit.hpp"
#include "pushforward/transport/margins.hpp"
#include "transport/triangular.hpp"

namespace pushforward {
namespace {

using namespace test_targets;

constexpr std::size_t kIndependentChains = 3000;
constexpr std::size_t kTransitions = 6;
// With 72 cases of 6 statistics each, chance alone passes this less than once in 300 seeds.
constexpr double kInvarianceLimit = 4.5;

Batch exact_banana_draws(std::size_t count, Random random) {
  Batch draws(count, 2);
  for (std::size_t i = 0; i < count; ++i) {
    draws(i, 0) = std::log(random.gamma(3));
    draws(i, 1) = draws(i, 0) * draws(i, 0) + random.normal() / 2;
  }
  return draws;
}

// The largest z-score of some Legendre polynomials of the two probability integral transforms.
double departure_from_banana(const Batch& draws) {
  std::array<double, 6> sums{};
  for (std::size_t i = 0; i < draws.size(); ++i) {
    const double g = std::exp(draws(i, 0));
    const double u = 1 - 2 * std::exp(-g) * (1 + g + g * g / 2);
    const double v = std::erf(std::sqrt(2.0) * (draws(i, 1) - draws(i, 0) * draws(i, 0)));
    const double u2 = std::sqrt(5.0) * (3 * u * u - 1) / 2;
    const double v2 = std::sqrt(5.0) * (3 * v * v - 1) / 2;
    const std::array terms{std::sqrt(3.0) * u, std::sqrt(3.0) * v, u2, v2, 3 * u * v, u2 * v2};
    for (std::size_t k = 0; k < sums.size(); ++k) sums[k] += terms[k];
  }
  double largest = 0;
  for (const double sum : sums) largest = std::max(largest, std::abs(sum));
  return largest / std::sqrt(draws.size());
}

Matrix matrix_of(std::size_t rows, const std::vector<double>& values) {
  Matrix matrix(rows, values.size() / rows);
  std::copy(values.begin(), values.end(), matrix.values().begin());
  return matrix;
}

MapPointer learned_triangular_map() {
  static const MapPointer map = fit_map({.draws = exact_banana_draws(2000, Random{3})});
  EXPECT_THAT(map->describe(), testing::HasSubstr("triangular"));
  return map;
}

// It bends the wrong way, and its scale varies where the target's does not.
MapPointer bad_triangular_map() {
  const TermFactor capped{0, Basis::kCapped};
  const TermFactor sigmoid{0, Basis::kSigmoid};
  return triangular_map(
      2, {{0, -1.5, 2, true, {{0.1}}, {{-0.2}}, {0.5, 0.7, 1, 1.4, 0.9, 1.6, 2}},
          {1, -1, 1, true, {{-0.4, 2, {capped, capped}}}, {{0.1}, {0.6, 1, {sigmoid}}}, {}}});
}

MapPointer named_map(const std::string& name) {
  MapPointer dense = dense_map({0.9, 1.2}, matrix_of(2, {0.6, 0, 0.5, 0.9}));
  if (name == "diagonal") return diagonal_map({0.9, 1.2}, {0.6, 1.1});
  if (name == "low_rank") return low_rank_map({1, 1}, {0.4, 0.7}, matrix_of(1, {0.6, 0.8}), {2});
  if (name == "dense") return dense;
  if (name == "bad_affine") return dense_map({-1, 3}, matrix_of(2, {2, 0, -1.5, 0.4}));
  if (name == "triangular") return learned_triangular_map();
  if (name == "bad_triangular") return compose({dense, bad_triangular_map()});
  if (name == "margins") return fit_margins(exact_banana_draws(2000, Random{3}));
  // Its slope swings between 1/5 and 5, in no relation to the target.
  const std::vector<MonotoneSpline::Point> knots{
      {-1, -2, 1}, {0, -0.2, 5}, {1, 0.4, 0.2}, {2, 2, 1}};
  const std::vector splines(2, MonotoneSpline(knots));
  return compose({dense, std::make_shared<MarginMap>(splines)});
}

// Drifts to the right, so it is exact only if its ratio is honoured.
double drifting_proposal(std::span<double> point, Random& random) {
  constexpr double kDrift = 0.4;
  const double noise = random.normal();
  point[0] += kDrift + noise;
  point[1] += random.normal() / 2;
  return (noise * noise - std::pow(noise + 2 * kDrift, 2)) / 2;
}

std::vector<Kernel> named_kernels(const std::string& name) {
  if (name == "walk") return {RandomWalk{0.8}};
  if (name == "independence") return {Independence{.heavy_share = 0.4}};
  if (name == "delayed") return {DelayedRejection{{}, {0.8}}};
  if (name == "sweep") return {CoordinateSweep{{1, 0}}};
  if (name == "custom") return {CustomProposal{drifting_proposal}};
  if (name == "hamiltonian") return {Hamiltonian{0.3, 3}};
  if (name == "nuts") return {Nuts{0.4}};
  if (name == "coarse_nuts") return {Nuts{0.6, 3}};
  return {Independence{}, Nuts{0.5, 2}};
}

class KernelThroughMap : public testing::TestWithParam<std::tuple<std::string, std::string>> {};

TEST_P(KernelThroughMap, LeavesTheTargetInvariant) {
  const auto& [kernel, map] = GetParam();
  const Batch starts = exact_banana_draws(kIndependentChains, Random{1});
  Chains chains(smooth(2, skewed_banana), named_map(map), starts, Random{2}, true);
  chains.advance({.kernels = named_kernels(kernel), .thin = kTransitions});
  const Batch ends = chains.points();
  EXPECT_LT(departure_from_banana(ends), kInvarianceLimit);

  std::size_t moved = 0;
  for (std::size_t i = 0; i < ends.size(); ++i) moved += std::abs(ends(i, 0) - starts(i, 0)) > 1e-6;
  EXPECT_GT(moved, kIndependentChains / 20) << "a chain that never moves is invariant too";
}

INSTANTIATE_TEST_SUITE_P(
    Invariance, KernelThroughMap,
    testing::Combine(testing::Values("walk", "independence", "delayed", "sweep", "custom",
                                     "hamiltonian", "nuts", "coarse_nuts", "cycle"),
                     testing::Values("diagonal", "low_rank", "dense", "bad_affine", "margins",
                                     "bad_composed", "triangular", "bad_triangular")),
    [](const auto& test) { return std::get<0>(test.param) + "_" + std::get<1>(test.param); });

// The factor for the first rejection matters where weights differ moderately, as under a map that
// is a little off centre.
TEST(Invariance, DelayedRejectionAllowsForItsFirstTry) {
  Batch starts(20'000, 1);
  Random{1}.fill_normal(starts.lanes());
  Chains chains(smooth(1, standard_normal(1)), diagonal_map({1}, {1}), starts, Random{2}, false);
  chains.advance({.kernels = {DelayedRejection{{}, {2}}}, .thin = kTransitions});
  const Batch ends = chains.points();
  double sum = 0;
  for (std::size_t i = 0; i < ends.size(); ++i) sum += ends(i, 0);
  EXPECT_LT(std::abs(sum) / std::sqrt(ends.size()), kInvarianceLimit);
}

TEST(Invariance, TheTestNoticesAProposalWhoseRatioIsLeftOut) {
  const Proposal unfair = [](std::span<double> point, Random& random) {
    drifting_proposal(point, random);
    return 0.0;
  };
  Chains chains(smooth(2, skewed_banana), named_map("dense"),
                exact_banana_draws(kIndependentChains, Random{1}), Random{2}, false);
  chains.advance({.kernels = {CustomProposal{unfair}}, .thin = kTransitions});
  EXPECT_GT(departure_from_banana(chains.points()), 2 * kInvarianceLimit);
}

}  // namespace
}  // namespace pushforward
