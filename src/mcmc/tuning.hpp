#pragma once

#include <cstddef>
#include <vector>

#include "mcmc/map_learning.hpp"
#include "mcmc/mixing.hpp"
#include "mcmc/run_plan.hpp"
#include "mcmc/trajectory_lengths.hpp"

namespace pushforward {

/// The settings of a run's kernels, and the rules by which warm-up adapts them.
class Tuning {
 public:
  explicit Tuning(const RunPlan& plan);
  Tuning(const RunPlan& plan, const Archive& archive);

  /// While the map is being learned, trajectories are cut short: a better map beats a longer one.
  std::vector<Kernel> learning_kernels() const;
  /// These run at the adapted step, to settle it under the final map.
  std::vector<Kernel> tuning_kernels() const;
  /// These may take shorter steps, or several trajectories for each draw, where that is cheaper.
  std::vector<Kernel> sampling_kernels() const;
  /// The method that those amount to.
  Method method() const;

  double step() const { return step_; }
  const std::vector<double>& step_factors() const { return step_factors_; }

  /// Moves the step towards the acceptance rate that is wanted, after a leg.
  void adapt_step(const Trace& leg);
  /// Learns how slow the slowest direction is, from a window in which `kernels` ran.
  void adapt_length(std::span<const Kernel> kernels, const WindowMixing& mixing, std::size_t thin,
                    double wall_share);
  /// Predicts the step and the slowness under a new map.
  void follow(const Lesson& lesson);
  /// Aims at fewer rejections from now on, since trajectories diverged.
  void take_more_care();

  Archive save() const;

 private:
  Motion motion() const { return {step_, acceptance_, slowness_}; }
  bool suits_fixed_lengths() const;
  std::size_t deepest_tree() const;
  std::vector<Kernel> walks() const;
  std::vector<Kernel> with_sweep(std::span<const Hamiltonian> trajectories) const;
  std::vector<Kernel> with_sweep(std::size_t tree_depth) const;

  const RunPlan* plan_;
  /// The step size of a trajectory, or the scale of a random walk.
  double step_;
  double wanted_acceptance_;
  /// A running mean, and the number of acceptance rates that it and `step_` rest on.
  double acceptance_;
  double evidence_ = 0;
  double slowness_ = 1;
  /// The share of trajectories that lately ended at a wall of zero density.
  double wall_share_ = 0;
  /// The most steps that a trajectory may take while the map is being learned.
  double patience_;
  /// Below 1 for a chain that is stuck where the common step is too long.
  std::vector<double> step_factors_;

  static constexpr std::pair<const char*, double Tuning::*> kSettings[]{
      {"step", &Tuning::step_},
      {"wanted_acceptance", &Tuning::wanted_acceptance_},
      {"acceptance", &Tuning::acceptance_},
      {"evidence", &Tuning::evidence_},
      {"slowness", &Tuning::slowness_},
      {"wall_share", &Tuning::wall_share_},
      {"patience", &Tuning::patience_}};
};

}  // namespace pushforward
