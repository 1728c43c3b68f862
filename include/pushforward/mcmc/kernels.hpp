#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <variant>
#include <vector>

#include "pushforward/numerics/random.hpp"

/// Markov kernels. Each one moves r = T(x) in the reference space of a transport map T, and leaves
/// the target invariant whatever the map.
namespace pushforward {

/// Proposes r' = r + scale z, for a standard normal z.
struct RandomWalk {
  double scale = 1;
};

/// Proposes a fresh r' from the standard normal, or with probability `heavy_share` from Student's
/// t, whose tails let a chain leave places that the map underrates.
struct Independence {
  double heavy_share = 0.1;
  double degrees_of_freedom = 3;
};

/// Tries `first` and, where that is rejected, `second` (Tierney and Mira, 1999).
struct DelayedRejection {
  Independence first;
  RandomWalk second;
};

/// A random-walk update of each listed coordinate in turn, with steps of many sizes.
struct CoordinateSweep {
  std::vector<std::size_t> coordinates;
};

/// Overwrites `point` with a draw r' from q(· | r), and returns log q(r | r') - log q(r' | r),
/// which is 0 for a symmetric proposal. It is called from one thread.
using Proposal = std::function<double(std::span<double> point, Random& random)>;

/// Metropolis-Hastings with the user's own proposal.
struct CustomProposal {
  Proposal propose;
};

/// Hamiltonian Monte Carlo, with trajectories of a varying number of steps around `steps`. A step
/// turns a standard normal through the angle `step_size`, which is at most π/2. Like NUTS, it
/// needs gradients and leaves discrete coordinates where they are.
struct Hamiltonian {
  double step_size = 0.5;
  double steps = 3;
};

/// The no-U-turn sampler (Hoffman and Gelman, 2014), with multinomial sampling (Betancourt, 2017).
struct Nuts {
  double step_size = 0.5;
  std::size_t max_depth = 10;
};

using Kernel = std::variant<RandomWalk, Independence, DelayedRejection, CoordinateSweep,
                            CustomProposal, Hamiltonian, Nuts>;

}  // namespace pushforward
