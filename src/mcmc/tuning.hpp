#pragma once

#include <cstddef>
#include <vector>

#include "mcmc/map_learning.hpp"
#include "mcmc/mixing.hpp"
#include "mcmc/run_plan.hpp"

namespace pushforward {

/// The settings of a run's kernels, and the rules by which warm-up adapts them.
class Tuning {
 public:
  explicit Tuning(const RunPlan& plan);
  Tuning(const RunPlan& plan, const Archive& archive);

  /// While warm-up is learning a map, trajectories are cut short: a better map beats a longer one.
  std::vector<Kernel> kernels(bool learning) const;
  double step() const { return step_; }
  const std::vector<double>& step_factors() const { return step_factors_; }
  /// The method that kernels(false) amount to.
  Method method() const;

  /// Moves the step towards the acceptance rate that is wanted, after a leg.
  void adapt_step(const Trace& leg);
  /// Moves the length of trajectories towards that of independent draws, after a window.
  void adapt_length(const Trace& window, std::size_t thin, const WindowMixing& mixing);
  /// Predicts the step and the length under a new map.
  void follow(const Lesson& lesson);
  /// Aims at fewer rejections from now on, since trajectories diverged.
  void take_more_care();

  Archive save() const;

 private:
  double steps() const { return duration_ / step_; }

  const RunPlan* plan_;
  /// The step size of a trajectory, or the scale of a random walk.
  double step_;
  /// The angle through which a trajectory would turn a standard normal.
  double duration_;
  double wanted_acceptance_;
  /// The acceptance rates that `step_` rests on.
  double evidence_ = 0;
  double patience_ = 1;
  /// Below 1 for a chain that is stuck where the common step is too long.
  std::vector<double> step_factors_;
};

}  // namespace pushforward
