#include <algorithm>
#include <cmath>
#include <numbers>

#include "mcmc/acceptance_ratio.hpp"
#include "mcmc/leapfrog.hpp"
#include "mcmc/transitions.hpp"

namespace pushforward {
namespace {

// Lengths follow the golden-ratio sequence, which spreads them evenly and is the same for all
// chains, so none waits for another.
std::size_t trajectory_steps(const Hamiltonian& kernel, std::size_t transition) {
  const double turns = static_cast<double>(transition) * (std::numbers::phi - 1);
  const double offset = 2 * (turns - std::floor(turns)) - 1;
  const double spread = std::max(kLengthJitter * kernel.steps, 0.5);
  return std::max<long>(1, std::lround(kernel.steps + spread * offset));
}

// One block's trajectories. They live in the block, so that a transition allocates nothing.
class Trajectories {
 public:
  explicit Trajectories(ChainBlock& block) : block_(block) {}

  void start(double tangent, double step_size, std::span<const std::size_t> discrete) {
    block_.proposal = block_.current;
    block_.asking = block_.occupied;

    block_.statistics[kAcceptance] = Lanes{};
    block_.scratch.resize(block_.current.position().size());
    block_.random.fill_normal(momentum());
    for (const std::size_t j : discrete) momentum()[j] = Lanes{};
    first_kinetic() = kinetic_energy(momentum());
    Lanes uniform;
    block_.random.fill_uniform({&uniform, 1});
    for (std::size_t i = 0; i < kLanes; ++i) {
      const double factor = block_.step_factor[i] * step_jitter(uniform[i]);
      leapfrog().set(i, tangent * factor * block_.occupied[i]);
      block_.tally.trajectories += block_.occupied[i] > 0;
      block_.statistics[kStepSize][i] = step_size * block_.step_factor[i];
      block_.statistics[kEnergy][i] = first_kinetic()[i] - block_.current.log_density(i);
    }
  }

  void begin_step() { leapfrog().begin(block_.proposal, momentum()); }

  void end_step(std::size_t step) {
    leapfrog().end(block_.proposal, momentum());
    const Lanes kinetic = kinetic_energy(momentum());
    for (std::size_t i = 0; i < kLanes; ++i) {
      const double error =
          kinetic[i] - block_.proposal.log_density(i) - block_.statistics[kEnergy][i];
      block_.statistics[kStepCount][i] += block_.asking[i];
      if (block_.asking[i] == 0 || error < kDivergentError) continue;
      count_lost_trajectory(block_, i);
      // A shorter step would meet the wall too, so as in NUTS it counts against the last one alone.
      if (block_.proposal.log_target()[i] == kLogOfZero) {
        block_.statistics[kAcceptance][i] = 1 - 1.0 / step;
      }
      abandon(i);
    }
  }

  // The momentum is the proposal's randomness, so its density stands for q.
  void finish() {
    const Lanes kinetic = kinetic_energy(momentum());
    const Lanes forth = each_lane([&](std::size_t i) { return -first_kinetic()[i]; });
    const Lanes back = each_lane([&](std::size_t i) { return -kinetic[i]; });

    accept_or_reject(block_, log_acceptance_ratio(block_.current, block_.proposal, forth, back));
  }

 private:
  std::span<Lanes> momentum() { return block_.scratch; }
  Lanes& first_kinetic() { return block_.memo[0]; }
  Leapfrog leapfrog() { return {block_.memo[1], block_.memo[2]}; }

  // Parks a lane at its start, where the target is quick to evaluate.
  void abandon(std::size_t lane) {
    block_.asking[lane] = 0;
    leapfrog().set(lane, 0);
    const std::span<Lanes> proposal = block_.proposal.all();
    for (std::size_t j = 0; j < proposal.size(); ++j) {
      proposal[j][lane] = block_.current.all()[j][lane];
    }
    for (Lanes& component : momentum()) component[lane] = 0;
  }

  ChainBlock& block_;
};

}  // namespace

void move_chains(const Hamiltonian& kernel, Team& team) {
  const double tangent = std::tan(kernel.step_size / 2);
  for (ChainBlock& block : team.blocks) {
    Trajectories(block).start(tangent, kernel.step_size, team.density.discrete());
  }
  const std::size_t steps = trajectory_steps(kernel, team.transition);
  for (std::size_t step = 1; step <= steps; ++step) {
    for (ChainBlock& block : team.blocks) Trajectories(block).begin_step();
    team.density.evaluate(team.blocks);
    for (ChainBlock& block : team.blocks) Trajectories(block).end_step(step);
  }
  for (ChainBlock& block : team.blocks) Trajectories(block).finish();
}

}  // namespace pushforward
