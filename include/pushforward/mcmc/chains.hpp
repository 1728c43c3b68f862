#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "pushforward/mcmc/kernels.hpp"
#include "pushforward/numerics/archive.hpp"
#include "pushforward/numerics/batch.hpp"
#include "pushforward/target/target.hpp"
#include "pushforward/transport/map.hpp"

namespace pushforward {

/// The coordinates of Trace::statistics.
enum Statistic : std::size_t {
  kLogDensity,
  /// Of the last proposal of a transition, or its mean along a NUTS trajectory.
  kAcceptance,
  kStepSize,
  kTreeDepth,
  /// Leapfrog steps since the previous draw, or the tries of the last delayed rejection.
  kStepCount,
  /// 1 if any trajectory since the previous draw diverged.
  kDiverging,
  kEnergy,
  kStatisticCount
};

/// Draws in rows of one per chain. A row fills whole blocks, so a lane is a chain.
struct Trace {
  /// The points in a row: the number of chains, rounded up to a multiple of kLanes.
  std::size_t width = kLanes;
  /// In the target's coordinates. Gradients are empty unless they were asked for.
  Batch points;
  Batch gradients;
  Batch statistics;

  std::size_t rows() const { return statistics.size() / width; }
  void append(const Trace& later);
  /// Overwrites a row with the first row of `other`.
  void replace_row(std::size_t row, const Trace& other);
  /// The draws at these indices, in rows of `width`.
  Trace select(std::span<const std::size_t> indices) const;

  Archive save() const;
  static Trace load(const Archive& archive, std::size_t width, std::size_t dimension);
};

/// What chains have spent and met.
struct Tally {
  std::size_t evaluations = 0;
  /// Hamiltonian trajectories: all, those that diverged, and those that met a wall of zero density.
  std::size_t trajectories = 0;
  std::size_t divergences = 0;
  std::size_t walls = 0;
  /// Evaluations that gave NaN, and so were rejected, with the point of one of the first.
  std::size_t failures = 0;
  std::vector<double> first_failure;

  void add(const Tally& later);

  Archive save() const;
  static Tally load(const Archive& archive, std::size_t dimension);
};

/// A stretch of a run.
struct Leg {
  /// A transition applies these in turn.
  std::vector<Kernel> kernels;
  /// Draws per chain, and transitions per draw.
  std::size_t draws = 1;
  std::size_t thin = 1;
  bool record_gradients = false;
  /// Empty, or for each chain a factor on step sizes and random-walk scales.
  std::vector<double> step_factors;
};

/// Markov chains on a target, carried through a transport map. Their draws depend neither on the
/// number of threads nor on how a run is cut into legs.
class Chains {
 public:
  /// One chain for each of `starts`, at the cost of an evaluation each. The Hamiltonian kernels
  /// need `with_gradients`.
  Chains(std::shared_ptr<const Target> target, MapPointer map, const Batch& starts, Random random,
         bool with_gradients);
  /// Continues exactly where save() was called. Throws InputError if the archive does not fit, or
  /// if the target's density at the chains has changed.
  Chains(std::shared_ptr<const Target> target, const Archive& archive);
  Chains(Chains&&) noexcept;
  Chains& operator=(Chains&&) noexcept;
  ~Chains();

  std::size_t size() const;
  const std::shared_ptr<const Target>& target() const;
  const MapPointer& map() const;
  /// Where the chains are, in the target's coordinates.
  Batch points() const;
  /// Everything since construction or the last call.
  Tally take_tally();

  /// During a long leg `proceed` is called on this thread, several times a second; if it returns
  /// false the trace is empty. Then, or if the target throws, the chains stay as they were.
  /// Throws InputError for a kernel with bad settings.
  Trace advance(const Leg& leg, const std::function<bool()>& proceed = {});

  Archive save() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace pushforward
