#include "mcmc/trajectory_lengths.hpp"

#include <algorithm>
#include <cmath>

#include "mcmc/leapfrog.hpp"

namespace pushforward {
namespace {

// A little more than π/2, which makes up for rejections.
constexpr double kQuarterTurn = 1.7;
// From this slowness on, the fast directions get a trajectory of their own.
constexpr double kTwoSpeeds = 1.3;
// Squares need this share of the effective draws that means do, for the tails and for R-hat.
constexpr double kShareForSquares = 0.65;
// What starting and judging a trajectory costs, in gradients at most.
constexpr double kTrajectoryOverhead = 0.2;

Hamiltonian lasting(double duration, double step_size) {
  return {step_size, std::max(duration / step_size, 1.0)};
}

// The mean of cos(frequency t) over a trajectory's durations t, taken as uniform.
double mean_cosine(const Hamiltonian& trajectory, double frequency) {
  const double fraction = trajectory.steps - std::floor(trajectory.steps);
  const double spread = kLengthJitter * trajectory.steps;
  const double of_count = spread < 0.5 ? 3 * fraction * (1 - fraction) : spread * spread + 0.25;
  const double rate = frequency * trajectory.step_size;
  const double reach = rate * std::sqrt(of_count + std::pow(kStepJitter * trajectory.steps, 2));
  return std::cos(rate * trajectory.steps) * std::sin(reach) / reach;
}

// Rejections grow as the square of the step.
double acceptance_of(const Hamiltonian& trajectory, const Motion& motion) {
  return 1 - (1 - motion.acceptance) * std::pow(trajectory.step_size / motion.step_size, 2);
}

double autocorrelation_of_squares(std::span<const Hamiltonian> trajectories, const Motion& motion,
                                  double frequency) {
  double product = 1;
  for (const Hamiltonian& trajectory : trajectories) {
    product *=
        1 - acceptance_of(trajectory, motion) * (1 - mean_cosine(trajectory, 2 * frequency)) / 2;
  }
  return product;
}

double cost_of_effective_draw(std::span<const Hamiltonian> trajectories, const Motion& motion,
                              double draw_cost) {
  const auto time = [](double rho) { return (1 + rho) / (1 - rho); };
  const double squares =
      std::max(autocorrelation_of_squares(trajectories, motion, 1),
               autocorrelation_of_squares(trajectories, motion, 1 / motion.slowness));
  const double draws = std::max(
      {1.0, time(slowest_autocorrelation(trajectories, motion)), kShareForSquares * time(squares)});
  double cost = draw_cost;
  for (const Hamiltonian& trajectory : trajectories) cost += trajectory.steps + kTrajectoryOverhead;
  return draws * cost;
}

}  // namespace

std::vector<Hamiltonian> quarter_turns(const Motion& motion) {
  const Hamiltonian slow = lasting(kQuarterTurn * motion.slowness, motion.step_size);
  if (motion.slowness < kTwoSpeeds) return {slow};
  return {lasting(kQuarterTurn, motion.step_size), slow};
}

std::vector<Hamiltonian> cheapest_trajectories(const Motion& motion, double draw_cost) {
  std::vector<Hamiltonian> best = quarter_turns(motion);
  double least = cost_of_effective_draw(best, motion, draw_cost);
  const auto consider = [&](const std::vector<Hamiltonian>& trajectories) {
    const double cost = cost_of_effective_draw(trajectories, motion, draw_cost);
    if (cost >= least) return;
    least = cost;
    best = trajectories;
  };
  for (const double shrinkage : {1.0, 0.85, 0.7, 0.55}) {
    const double step = shrinkage * motion.step_size;
    const Hamiltonian fast{step, std::max(std::round(kQuarterTurn / step), 1.0)};
    consider({fast});
    for (const double turn : {1.2, 1.4, 1.6, 1.8, 2.0}) {
      const Hamiltonian slow = lasting(turn * motion.slowness, step);
      consider({slow});
      consider({fast, slow});
      consider({slow, slow});
    }
  }
  return best;
}

double slowest_autocorrelation(std::span<const Hamiltonian> trajectories, const Motion& motion) {
  double product = 1;
  for (const Hamiltonian& trajectory : trajectories) {
    product *=
        1 - acceptance_of(trajectory, motion) * (1 - mean_cosine(trajectory, 1 / motion.slowness));
  }
  return product;
}

// Searches downwards, since faster directions turn past a half and so repeat the correlations.
double infer_slowness(std::span<const Hamiltonian> trajectories, Motion motion,
                      double autocorrelation) {
  constexpr double kSearchFactor = 1.05;
  constexpr double kSlowestAngle = 0.1;
  const double longest = trajectories.back().steps * trajectories.back().step_size;
  const double fastest = std::max(longest / 2.4, 1.0);
  motion.slowness = std::max(longest / kSlowestAngle, 1.0);
  while (motion.slowness > fastest &&
         slowest_autocorrelation(trajectories, motion) > autocorrelation) {
    motion.slowness /= kSearchFactor;
  }
  return std::max(motion.slowness, 1.0);
}

}  // namespace pushforward
