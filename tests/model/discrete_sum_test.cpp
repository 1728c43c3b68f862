// Summing out, against the sum over every joint state.
#include "model/discrete_sum.hpp"

#include "pushforward/graph/functions.hpp"
#include "support/graph.hpp"
#include "support/simd.hpp"

namespace pushforward {
namespace {

/// Six variables with values 1 to 3, and a term that depends on each of the given sets of them.
struct DiscreteNetwork {
  explicit DiscreteNetwork(const std::vector<Positions>& cliques) {
    Random random{cliques.size()};
    std::vector<Expr> links{square(slice(theta, 0, 1))};
    for (const Positions& clique : cliques) {
      const Tensor mixed(sum(gather(z, clique) * Expr(Array(normal_draws(random, clique.size())))),
                         {});
      links.push_back(sin(mixed).flat() * slice(theta, 1, 1));
    }
    terms = {concatenate(links), pick(theta, z - 1.0) * Expr(Array(normal_draws(random, 6)))};
  }

  /// The joint density of every state, with the first variable fastest.
  std::vector<double> densities() const {
    Substitution fixed;
    fixed.bind(theta, Expr(Array(point)));
    const Expr total = fixed(sum(concatenate(terms)));
    Frame frame(Program({&z, 1}, {&total, 1}));
    std::vector<double> values;
    for (std::size_t state = 0; state < 729; ++state) {
      for (std::size_t v = 0, rest = state; v < 6; ++v, rest /= 3) {
        frame.input(0)[v][0] = static_cast<double>(1 + rest % 3);
      }
      frame.run();
      values.push_back(std::exp(frame.output(0)[0][0]));
    }
    return values;
  }

  SummedOut summed() const { return sum_out(std::vector{FiniteLatent{z, 1, 3}}, terms); }

  Expr theta = Expr::input(3);
  std::vector<double> point{0.4, 1.5, -0.7};
  Expr z = Expr::input(6);
  std::vector<Expr> terms;
};

template <class ValueOf>
std::size_t joint_state(ValueOf value_of) {
  std::size_t state = 0;
  for (std::size_t v = 6; v-- > 0;) state = 3 * state + static_cast<std::size_t>(value_of(v) - 1);
  return state;
}

const std::vector<std::vector<Positions>> kNetworks = {
    {},
    {{0, 1}, {1, 2}, {2, 3}, {3, 4}, {4, 5}},
    {{0, 3}, {3, 4}, {1}},
    {{2, 0}, {2, 1}, {2, 3}, {2, 4}, {2, 5}, {2}},
    {{0, 1}, {1, 2}, {2, 3}, {3, 4}, {4, 5}, {5, 0}, {0}},
    {{0, 1, 2}, {1, 2, 3}, {2, 3, 4, 5}, {5}},
};

TEST(SumOut, GivesTheMarginalItsGradientAndTheMode) {
  on_each_simd_target([] {
    for (const auto& cliques : kNetworks) {
      const DiscreteNetwork network(cliques);
      const std::vector<double> densities = network.densities();
      const SummedOut summed = network.summed();
      const Expr marginal = optimize_sum(concatenate(summed.terms));
      double total = 0;
      for (const double density : densities) total += density;
      EXPECT_NEAR(evaluate_at(marginal, network.theta, network.point)[0], std::log(total), 1e-12);
      expect_gradient_matches_differences(marginal, network.theta, network.point);
      const std::vector<double> mode = evaluate_at(summed.modes[0], network.theta, network.point);
      EXPECT_EQ(densities[joint_state([&](std::size_t v) { return mode[v]; })],
                *std::max_element(densities.begin(), densities.end()));
    }
  });
}

TEST(SumOut, DrawsBackFromTheJointPosterior) {
  constexpr double kDraws = 200'000;
  for (const auto& cliques : kNetworks) {
    const DiscreteNetwork network(cliques);
    Frame frame(Program({&network.theta, 1}, network.summed().draws));
    for (std::size_t i = 0; i < 3; ++i) frame.input(0)[i] = Lanes::all(network.point[i]);
    Random random{1};
    std::vector<double> counts(729);
    for (int block = 0; block < kDraws / kLanes; ++block) {
      frame.draw_noise(random);
      frame.run();
      const std::span<const Lanes> drawn = frame.output(0);
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        ++counts[joint_state([&](std::size_t v) { return drawn[v][lane]; })];
      }
    }
    const std::vector<double> densities = network.densities();
    double total = 0;
    for (const double density : densities) total += density;
    double chi_square = 0;
    double cells = 0;
    for (std::size_t state = 0; state < 729; ++state) {
      const double expected = kDraws * densities[state] / total;
      if (expected < 10) continue;
      chi_square += std::pow(counts[state] - expected, 2) / expected;
      ++cells;
    }
    EXPECT_LT(chi_square, cells + 4.5 * std::sqrt(2 * cells));
  }
}

TEST(SumOut, LeavesEntangledLatentsAndSumsTheRest) {
  const Expr crowd = Expr::input(8);
  const Expr coin = Expr::input(1);
  const SummedOut summed = sum_out(std::vector<FiniteLatent>{{crowd, 0, 2}, {coin, 0, 2}},
                                   std::vector{square(sum(crowd)), coin * slice(crowd, 0, 1)});
  EXPECT_FALSE(summed.draws[0]);
  EXPECT_TRUE(summed.draws[1]);
  EXPECT_NEAR(evaluate_at(sum(concatenate(summed.terms)), crowd, {1, 1, 0, 0, 0, 0, 0, 1})[0],
              9 + std::log1p(std::exp(1.0)), 1e-12);
}

}  // namespace
}  // namespace pushforward
