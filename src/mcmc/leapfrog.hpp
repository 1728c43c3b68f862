#pragma once

#include <cmath>
#include <numbers>

#include "mcmc/block.hpp"
#include "numerics/lane_algebra.hpp"

namespace pushforward {

inline constexpr double kLongestStep = std::numbers::pi / 2;
/// Each trajectory's step differs from the kernel's by up to this share, against resonance.
inline constexpr double kStepJitter = 0.15;
/// A Hamiltonian trajectory's length differs from the mean by up to this share.
inline constexpr double kLengthJitter = 0.4;
/// An error in the energy beyond this is a divergence, as in Stan.
inline constexpr double kDivergentError = 1000;

/// The leapfrog integrator, with a kick of tan(ε/2) and a drift of sin ε in place of ε/2 and ε.
/// These three shears turn a normal of unit variance through exactly the angle ε, so the energy
/// errs only as far as the map does. Like any shears they are reversible and preserve volume.
struct Leapfrog {
  Lanes& kick;
  Lanes& drift;

  /// Sets one lane's step, from tan(ε/2).
  void set(std::size_t lane, double tangent) const {
    kick[lane] = tangent;
    drift[lane] = 2 * tangent / (1 + tangent * tangent);
  }

  /// The two halves of a step. The gradient at the new position is evaluated between them.
  void begin(Location& point, std::span<Lanes> momentum) const {
    lane_algebra::add_multiple(kick, point.gradient(), momentum);
    lane_algebra::add_multiple(drift, momentum, point.position());
  }
  void end(Location& point, std::span<Lanes> momentum) const {
    lane_algebra::add_multiple(kick, point.gradient(), momentum);
  }
};

/// The factor on a trajectory's step, from a uniform draw.
inline double step_jitter(double uniform) { return 1 + kStepJitter * (2 * uniform - 1); }

inline Lanes kinetic_energy(std::span<const Lanes> momentum) {
  const Lanes square = lane_algebra::dot(momentum, momentum);
  return each_lane([&](std::size_t i) { return square[i] / 2; });
}

/// Counts a trajectory that ends because its energy is lost. At a wall of zero density that is a
/// plain rejection, which hides nothing from the chain; anywhere else it is a divergence.
inline void count_lost_trajectory(ChainBlock& block, std::size_t lane) {
  if (block.proposal.log_target()[lane] == kLogOfZero) {
    ++block.tally.walls;
    return;
  }
  ++block.tally.divergences;
  block.statistics[kDiverging][lane] = 1;
}

}  // namespace pushforward
