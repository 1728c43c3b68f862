// NUTS without recursion. Each lane is a state machine that asks for one gradient at a time. Its
// decisions are scalar; they set masks, under which the vectors of all lanes then move at once.
#include <algorithm>
#include <bit>
#include <cmath>
#include <vector>

#include "mcmc/leapfrog.hpp"
#include "mcmc/transitions.hpp"
#include "numerics/vector_math.hpp"

namespace pushforward {
namespace {

// Weights are exp(-energy error), held within exp's fast range and clear of overflow in their sum.
constexpr double kWidestLogWeight = 600;

// One chain's trajectory: a tree, and the subtree of equal size that is growing at one end of it.
struct Tree {
  std::size_t transitions_done = 0;
  std::size_t depth = 0;
  std::size_t leaves = 0;  // In the subtree.
  std::size_t steps = 0;
  double first_energy = 0;
  double weight = 0;
  double subtree_weight = 0;
  double subtree_energy = 0;  // Of the subtree's candidate.
  double acceptance_sum = 0;
};

// The growing end is the block's proposal, and always moves forwards: to grow the other end, the
// two are swapped. So the momentum of each end points away from the other.
class NutsBlock {
 public:
  NutsBlock(const Nuts& kernel, ChainBlock& block, std::span<const std::size_t> discrete,
            std::size_t transitions)
      : leapfrog_{block.memo[0], block.memo[1]},
        kernel_(kernel),
        block_(block),
        discrete_(discrete),
        transitions_(transitions),
        dimension_(block.current.position().size()),
        location_size_(block.current.all().size()),
        tangent_(std::tan(kernel.step_size / 2)) {
    block.scratch.resize(2 * location_size_ + (3 + 2 * kernel.max_depth) * dimension_);
    block.asking = block.occupied;
    restart(Lanes::all(1));
  }

  bool busy() const {
    const auto& asking = block_.asking.values;
    return std::find(asking.begin(), asking.end(), 1.0) != asking.end();
  }

  void begin_step() { leapfrog_.begin(block_.proposal, momentum()); }

  // Calls finished(lane, number) for each chain that completes a transition.
  template <class Callback>
  void end_step(const Callback& finished) {
    leapfrog_.end(block_.proposal, momentum());
    Lanes ending = add_leaf();
    check_subtrees(ending);
    merge_complete_subtrees(ending);
    if (ending.values == Lanes{}.values) return;
    for (std::size_t i = 0; i < kLanes; ++i) {
      if (ending[i] == 0) continue;
      Tree& tree = trees_[i];
      block_.statistics[kAcceptance][i] = tree.acceptance_sum / static_cast<double>(tree.steps);
      block_.statistics[kTreeDepth][i] = static_cast<double>(tree.depth);
      ++block_.tally.trajectories;
      block_.statistics[kStepCount][i] += static_cast<double>(tree.steps);
      finished(i, tree.transitions_done);
      if (++tree.transitions_done == transitions_) block_.asking[i] = 0;
    }
    restart(ending);
  }

 private:
  std::span<Lanes> slice(std::size_t first, std::size_t size) {
    return std::span(block_.scratch).subspan(first, size);
  }
  std::span<Lanes> far_end() { return slice(0, location_size_); }
  std::span<Lanes> far_position() {
    return slice(block_.current.position().data() - block_.current.all().data(), dimension_);
  }
  std::span<Lanes> candidate() { return slice(location_size_, location_size_); }
  std::span<Lanes> vector(std::size_t k) {
    return slice(2 * location_size_ + k * dimension_, dimension_);
  }
  std::span<Lanes> momentum() { return vector(0); }
  std::span<Lanes> far_momentum() { return vector(1); }
  std::span<Lanes> spare() { return vector(2); }
  // The first leaves of the sub-subtrees that are still open.
  std::span<Lanes> marked_position(std::size_t slot) { return vector(3 + 2 * slot); }
  std::span<Lanes> marked_momentum(std::size_t slot) { return vector(4 + 2 * slot); }

  // Returns some lanes to their chains' positions. Those that are still asking begin a trajectory
  // there; the others stand still.
  void restart(const Lanes& resetting) {
    lane_algebra::copy_where(resetting, block_.current.all(), block_.proposal.all());
    lane_algebra::copy_where(resetting, block_.current.all(), far_end());
    for (std::size_t i = 0; i < kLanes; ++i) {
      if (resetting[i] == 0) continue;
      if (block_.asking[i] > 0) {
        start_lane(i);
      } else {
        leapfrog_.set(i, 0);
        for (Lanes& component : momentum()) component[i] = 0;
      }
    }
  }

  void start_lane(std::size_t i) {
    Random& random = block_.lane_random[i];
    const std::span<Lanes> noise = spare().first(blocks_for(dimension_));
    random.fill_normal(noise);
    for (const std::size_t j : discrete_) noise[j / kLanes][j % kLanes] = 0;
    const std::span<Lanes> near = momentum();
    const std::span<Lanes> far = far_momentum();
    double square = 0;
    for (std::size_t j = 0; j < dimension_; ++j) {
      const double component = noise[j / kLanes][j % kLanes];
      near[j][i] = component;
      far[j][i] = -component;
      square += component * component;
    }
    const double energy = square / 2 - block_.current.log_density(i);
    trees_[i] = {
        .transitions_done = trees_[i].transitions_done, .first_energy = energy, .weight = 1};
    leapfrog_.set(i, tangent_ * block_.step_factor[i] * step_jitter(random.uniform()));
    block_.statistics[kStepSize][i] = kernel_.step_size * block_.step_factor[i];
    block_.statistics[kEnergy][i] = energy;
  }

  // Offers the new leaf as the subtree's candidate. Returns the lanes whose leaf is unusable.
  Lanes add_leaf() {
    const Lanes kinetic = kinetic_energy(momentum());
    const Lanes energy =
        each_lane([&](std::size_t i) { return kinetic[i] - block_.proposal.log_density(i); });
    Lanes weight = each_lane([&](std::size_t i) {
      const double gain = trees_[i].first_energy - energy[i];
      return gain > -kWidestLogWeight ? std::min(gain, kWidestLogWeight) : -kWidestLogWeight;
    });
    vector_math::exp({&weight, 1}, {&weight, 1});
    Lanes chosen;
    Lanes unusable;
    for (std::size_t i = 0; i < kLanes; ++i) {
      if (block_.asking[i] == 0) continue;
      Tree& tree = trees_[i];
      ++tree.steps;
      ++tree.leaves;
      tree.acceptance_sum += std::min(weight[i], 1.0);
      tree.subtree_weight += weight[i];
      const double error = energy[i] - tree.first_energy;
      if (!(error < kDivergentError)) {
        unusable[i] = 1;
        count_lost_trajectory(block_, i);
      } else if (happens(i, weight[i], tree.subtree_weight)) {
        chosen[i] = 1;
        tree.subtree_energy = energy[i];
      }
    }
    lane_algebra::copy_where(chosen, block_.proposal.all(), candidate());
    return unusable;
  }

  // True with probability min{1, part / whole}.
  bool happens(std::size_t lane, double part, double whole) {
    return part >= whole || block_.lane_random[lane].uniform() * whole < part;
  }

  // Leaf n, counted from 0, opens sub-subtrees if it is even, and is then marked in slot
  // popcount(n). If it is odd it closes one for each of its trailing ones, whose first leaves lie
  // in the slots just below popcount(n) (Phan, Pradhan and Jankowiak, 2019).
  void check_subtrees(Lanes& ending) {
    std::array<unsigned, kLanes> opens{};
    std::array<unsigned, kLanes> closes{};
    unsigned any_opens = 0;
    unsigned any_closes = 0;
    for (std::size_t i = 0; i < kLanes; ++i) {
      if (block_.asking[i] == 0 || ending[i] > 0 || trees_[i].depth == 0) continue;
      const std::size_t leaf = trees_[i].leaves - 1;
      const unsigned slot = 1U << std::popcount(leaf);
      any_opens |= opens[i] = leaf % 2 == 0 ? slot : 0;
      any_closes |= closes[i] = slot - (slot >> std::countr_one(leaf));
    }
    for (; any_opens != 0; any_opens &= any_opens - 1) {
      const int slot = std::countr_zero(any_opens);
      const Lanes mask = each_lane([&](std::size_t i) { return opens[i] >> slot & 1U; });
      lane_algebra::copy_where(mask, block_.proposal.position(), marked_position(slot));
      lane_algebra::copy_where(mask, momentum(), marked_momentum(slot));
    }
    for (; any_closes != 0; any_closes &= any_closes - 1) {
      const int slot = std::countr_zero(any_closes);
      const Lanes turned = u_turns(marked_position(slot), marked_momentum(slot), 1);
      for (std::size_t i = 0; i < kLanes; ++i) {
        if ((closes[i] >> slot & 1U) != 0 && turned[i] > 0) ending[i] = 1;
      }
    }
  }

  // Whether the stretch from `first` to the growing end has begun to shorten, at either end.
  Lanes u_turns(std::span<const Lanes> first, std::span<const Lanes> first_momentum, double sign) {
    const std::span<const Lanes> last = block_.proposal.position();
    const Lanes at_first = lane_algebra::dot_from(first, last, first_momentum);
    const Lanes at_last = lane_algebra::dot_from(first, last, momentum());
    return each_lane([&](std::size_t i) { return !(sign * at_first[i] > 0 && at_last[i] > 0); });
  }

  // A complete subtree takes over the draw with probability min{1, its weight / the tree's}, which
  // favours distant points. Then the doubled tree ends, or picks the end at which to grow.
  void merge_complete_subtrees(Lanes& ending) {
    const Lanes complete = each_lane([&](std::size_t i) {
      return block_.asking[i] > 0 && ending[i] == 0 && trees_[i].leaves >> trees_[i].depth != 0;
    });
    if (complete.values == Lanes{}.values) return;
    const Lanes turned = u_turns(far_position(), far_momentum(), -1);
    Lanes chosen;
    Lanes swapping;
    for (std::size_t i = 0; i < kLanes; ++i) {
      if (complete[i] == 0) continue;
      Tree& tree = trees_[i];
      if (happens(i, tree.subtree_weight, tree.weight)) {
        chosen[i] = 1;
        block_.statistics[kEnergy][i] = tree.subtree_energy;
      }
      tree.weight += tree.subtree_weight;
      tree.subtree_weight = 0;
      tree.leaves = 0;
      ending[i] = ++tree.depth == kernel_.max_depth || turned[i] > 0;
      swapping[i] = ending[i] == 0 && happens(i, 1, 2);
    }
    lane_algebra::copy_where(chosen, candidate(), block_.current.all());
    lane_algebra::swap_where(swapping, block_.proposal.all(), far_end());
    lane_algebra::swap_where(swapping, momentum(), far_momentum());
  }

  Leapfrog leapfrog_;
  const Nuts& kernel_;
  ChainBlock& block_;
  std::span<const std::size_t> discrete_;
  std::size_t transitions_;
  std::size_t dimension_;
  std::size_t location_size_;
  double tangent_;
  std::array<Tree, kLanes> trees_;
};

template <class Callback>
void run_trees(const Nuts& kernel, Team& team, std::size_t transitions, const Callback& finished) {
  std::vector<NutsBlock> blocks;
  blocks.reserve(team.blocks.size());
  for (ChainBlock& block : team.blocks) {
    blocks.emplace_back(kernel, block, team.density.discrete(), transitions);
  }
  while (std::any_of(blocks.begin(), blocks.end(), std::mem_fn(&NutsBlock::busy))) {
    for (NutsBlock& block : blocks) block.begin_step();
    team.density.evaluate(team.blocks);
    for (std::size_t b = 0; b < blocks.size(); ++b) {
      blocks[b].end_step(
          [&](std::size_t lane, std::size_t n) { finished(team.blocks[b], lane, n); });
    }
  }
}

}  // namespace

void move_chains(const Nuts& kernel, Team& team) {
  run_trees(kernel, team, 1, [](ChainBlock&, std::size_t, std::size_t) {});
}

void run_nuts(const Nuts& kernel, Team& team, std::size_t thin, Trace& trace) {
  run_trees(kernel, team, trace.rows() * thin,
            [&](ChainBlock& block, std::size_t lane, std::size_t n) {
              if ((n + 1) % thin == 0) record(block, lane, n / thin, trace);
            });
}

}  // namespace pushforward
