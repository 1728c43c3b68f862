// The kernels that need no gradient.
#include <algorithm>
#include <cmath>

#include "mcmc/acceptance_ratio.hpp"
#include "mcmc/transitions.hpp"
#include "numerics/lane_algebra.hpp"
#include "numerics/vector_math.hpp"

namespace pushforward {
namespace {

// A sweep's steps run from kShortestSweep to kLongestSweep standard deviations, evenly in their
// logarithm, since a coordinate may be far narrower given the others than it is alone.
constexpr double kShortestSweep = 0.5;
constexpr double kLongestSweep = 4;

void propose_walk(const RandomWalk& kernel, ChainBlock& block) {
  const Lanes scale = each_lane([&](std::size_t i) { return kernel.scale * block.step_factor[i]; });
  block.random.fill_normal(block.proposal.position());
  lane_algebra::combine(Lanes::all(1), block.current.position(), scale, block.proposal.position());
  block.statistics[kStepSize] = scale;
}

// The proposal of the independence kernel.
class DefensiveNormal {
 public:
  DefensiveNormal(const Independence& kernel, std::size_t dimension)
      : share_(kernel.heavy_share),
        nu_(kernel.degrees_of_freedom),
        power_((nu_ + static_cast<double>(dimension)) / 2) {
    int sign = 0;  // std::lgamma writes to a global.
    log_odds_ = std::log(share_ / (1 - share_)) + ::lgamma_r(power_, &sign) -
                ::lgamma_r(nu_ / 2, &sign) - (power_ - nu_ / 2) * std::log(nu_ / 2);
  }

  void draw(Random& random, std::span<Lanes> point) const {
    Lanes choice;
    random.fill_uniform({&choice, 1});
    const Lanes spread = each_lane([&](std::size_t i) {
      return choice[i] < share_ ? std::sqrt(nu_ / 2 / random.gamma(nu_ / 2)) : 1.0;
    });
    random.fill_normal(point);
    lane_algebra::combine(Lanes{}, point, spread, point);
  }

  // Up to a constant: that of the normal, plus log(1 + the odds that the point came from the t).
  Lanes log_density(std::span<const Lanes> point) const {
    const Lanes square = lane_algebra::dot(point, point);
    Lanes term = each_lane([&](std::size_t i) { return square[i] / nu_; });
    vector_math::log1p({&term, 1}, {&term, 1});
    term = each_lane([&](std::size_t i) { return log_odds_ - power_ * term[i] + square[i] / 2; });
    vector_math::log1p_exp({&term, 1}, {&term, 1});
    return each_lane([&](std::size_t i) { return term[i] - square[i] / 2; });
  }

  // The log of the target's density over this one.
  Lanes log_weight(Location& location) const {
    const Lanes log_q = log_density(location.position());
    return each_lane([&](std::size_t i) { return location.log_density(i) - log_q[i]; });
  }

 private:
  double share_;
  double nu_;
  double power_;
  double log_odds_;
};

}  // namespace

void accept_or_reject(ChainBlock& block, const Lanes& log_ratio) {
  constexpr double kNever = -500;  // Below any uniform draw, yet inside exp's fast range.
  Lanes probability = each_lane(
      [&](std::size_t i) { return log_ratio[i] > kNever ? std::min(log_ratio[i], 0.0) : kNever; });
  vector_math::exp({&probability, 1}, {&probability, 1});
  Lanes uniform;
  block.random.fill_uniform({&uniform, 1});
  const Lanes accepted =
      each_lane([&](std::size_t i) { return uniform[i] < probability[i] ? block.asking[i] : 0.0; });
  lane_algebra::copy_where(accepted, block.proposal.all(), block.current.all());
  for (std::size_t i = 0; i < kLanes; ++i) {
    if (block.asking[i] > 0) block.statistics[kAcceptance][i] = probability[i];

    block.asking[i] -= accepted[i];
  }
}

void move_chains(const RandomWalk& kernel, Team& team) {
  for (ChainBlock& block : team.blocks) {
    block.asking = block.occupied;
    propose_walk(kernel, block);
  }
  team.density.evaluate(team.blocks);
  for (ChainBlock& block : team.blocks) {
    accept_or_reject(block, log_acceptance_ratio(block.current, block.proposal));
  }
}

void move_chains(const Independence& kernel, Team& team) {
  const DefensiveNormal q(kernel, team.blocks[0].current.position().size());
  for (ChainBlock& block : team.blocks) {
    block.asking = block.occupied;
    q.draw(block.random, block.proposal.position());
  }
  team.density.evaluate(team.blocks);
  for (ChainBlock& block : team.blocks) {
    const Lanes forth = q.log_density(block.proposal.position());
    const Lanes back = q.log_density(block.current.position());
    accept_or_reject(block, log_acceptance_ratio(block.current, block.proposal, forth, back));
  }
}

void move_chains(const DelayedRejection& kernel, Team& team) {
  move_chains(kernel.first, team);
  const DefensiveNormal q(kernel.first, team.blocks[0].current.position().size());
  for (ChainBlock& block : team.blocks) {
    block.memo[0] = q.log_weight(block.proposal);
    block.statistics[kStepCount] = each_lane([&](std::size_t i) { return 1 + block.asking[i]; });
    propose_walk(kernel.second, block);
  }
  team.density.evaluate(team.blocks);
  for (ChainBlock& block : team.blocks) {
    const Lanes from = q.log_weight(block.current);
    const Lanes& rejected = block.memo[0];
    const Lanes to = q.log_weight(block.proposal);
    Lanes log_ratio = log_acceptance_ratio(block.current, block.proposal);
    for (std::size_t i = 0; i < kLanes; ++i) {
      if (block.asking[i] > 0) log_ratio[i] += log_delay_factor(from[i], rejected[i], to[i]);
    }
    accept_or_reject(block, log_ratio);
  }
}

void move_chains(const CoordinateSweep& kernel, Team& team) {
  for (const std::size_t coordinate : kernel.coordinates) {
    for (ChainBlock& block : team.blocks) {
      block.asking = block.occupied;
      block.proposal = block.current;
      const double scale =
          kShortestSweep * std::pow(kLongestSweep / kShortestSweep, block.random.uniform());
      Lanes step;
      block.random.fill_normal({&step, 1});
      lane_algebra::add_multiple(Lanes::all(scale), {&step, 1},
                                 block.proposal.position().subspan(coordinate, 1));
    }
    team.density.evaluate(team.blocks);
    for (ChainBlock& block : team.blocks) {
      accept_or_reject(block, log_acceptance_ratio(block.current, block.proposal));
    }
  }
}

void move_chains(const CustomProposal& kernel, Team& team) {
  std::vector<double> point(team.blocks[0].current.position().size());
  for (ChainBlock& block : team.blocks) {
    block.asking = block.occupied;
    block.proposal = block.current;
    const std::span<Lanes> position = block.proposal.position();
    for (std::size_t i = 0; i < kLanes && block.occupied[i] > 0; ++i) {
      for (std::size_t j = 0; j < point.size(); ++j) point[j] = position[j][i];
      block.memo[0][i] = kernel.propose(point, block.lane_random[i]);
      for (std::size_t j = 0; j < point.size(); ++j) position[j][i] = point[j];
    }
  }
  team.density.evaluate(team.blocks);
  for (ChainBlock& block : team.blocks) {
    const Lanes& back_over_forth = block.memo[0];
    accept_or_reject(block,
                     log_acceptance_ratio(block.current, block.proposal, {}, back_over_forth));
  }
}

}  // namespace pushforward
