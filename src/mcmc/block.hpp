#pragma once

#include <array>
#include <limits>
#include <span>
#include <vector>

#include "pushforward/mcmc/chains.hpp"

namespace pushforward {

inline constexpr double kLogOfZero = -std::numeric_limits<double>::infinity();

/// formula(lane), for each lane.
template <class Formula>
Lanes each_lane(const Formula& formula) {
  Lanes result;
  for (std::size_t lane = 0; lane < kLanes; ++lane) result[lane] = formula(lane);
  return result;
}

/// A block of points r of the reference space, with what is known there. It is one array, so that
/// one masked copy moves it all.
class Location {
 public:
  Location() = default;
  Location(std::size_t dimension, bool with_gradient)
      : dimension_(dimension), values_(kScalars + dimension * (with_gradient ? 2 : 1)) {}

  /// log π(x) and log |det ∇T(x)|, at x = T⁻¹(r).
  Lanes& log_target() { return values_[0]; }
  const Lanes& log_target() const { return values_[0]; }
  Lanes& log_determinant() { return values_[1]; }
  const Lanes& log_determinant() const { return values_[1]; }
  /// The log density of r itself.
  double log_density(std::size_t lane) const {
    return log_target()[lane] - log_determinant()[lane];
  }

  std::span<Lanes> position() { return all().subspan(kScalars, dimension_); }
  /// Of log_density.
  std::span<Lanes> gradient() { return all().subspan(kScalars + dimension_); }
  std::span<Lanes> all() { return values_; }
  std::span<const Lanes> all() const { return values_; }

 private:
  static constexpr std::size_t kScalars = 2;
  std::size_t dimension_ = 0;
  std::vector<Lanes> values_;
};

/// All that the future of a block of chains depends on.
struct BlockState {
  Location current;
  /// One stream for chains that move in step, and one each for when they do not.
  Random random;
  std::array<Random, kLanes> lane_random;
  Tally tally;
};

/// kLanes chains, and what kernels need to move them.
struct ChainBlock : BlockState {
  std::size_t index = 0;
  /// Masks: 1 in the lanes that hold a chain, and in those whose proposal is to be evaluated.
  Lanes occupied;
  Lanes asking;
  Lanes step_factor;
  Location proposal;
  std::array<Lanes, kStatisticCount> statistics;

  /// Space that is the running kernel's own.
  std::array<Lanes, 3> memo;
  std::vector<Lanes> scratch;
};

/// Writes one chain's current draw to a row of `trace`, still in the reference space.
void record(ChainBlock& block, std::size_t lane, std::size_t row, Trace& trace);
/// The same for every chain of the block.
void record(ChainBlock& block, std::size_t row, Trace& trace);

}  // namespace pushforward
