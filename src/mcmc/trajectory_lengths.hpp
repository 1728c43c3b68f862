#pragma once

#include <span>
#include <vector>

#include "pushforward/mcmc/kernels.hpp"

// A model of Hamiltonian trajectories in the reference space. Most directions are standard normal,
// and turn through the angle t in time t. The slowest one turns through t / slowness. A draw's
// correlation with the last is then cos(angle), and that of its square is cos²(angle).
namespace pushforward {

struct Motion {
  double step_size = 0;
  /// The acceptance rate at that step size.
  double acceptance = 1;
  double slowness = 1;
};

/// A trajectory that turns the slowest direction a quarter, after one that so turns the others if
/// they are much faster. A long one alone could turn them by half, and leave their squares unmoved.
std::vector<Hamiltonian> quarter_turns(const Motion& motion);

/// The trajectories for each draw that give effective draws, of means and of squares, at the least
/// cost, where storing and summarising a draw costs as much as `draw_cost` gradients.
std::vector<Hamiltonian> cheapest_trajectories(const Motion& motion, double draw_cost);

/// The correlation of successive draws in the slowest direction.
double slowest_autocorrelation(std::span<const Hamiltonian> trajectories, const Motion& motion);
/// The slowness, of at least 1, at which that would be `autocorrelation`.
double infer_slowness(std::span<const Hamiltonian> trajectories, Motion motion,
                      double autocorrelation);

}  // namespace pushforward
