#pragma once

#include <cstddef>
#include <memory>

#include "mcmc/run_plan.hpp"
#include "pushforward/mcmc/chains.hpp"

namespace pushforward {

/// What draws look like in the reference space of a map.
struct MapQuality {
  /// How far the held-out draws are from a standard normal: the Fisher divergence with gradients,
  /// and otherwise the exponential of the mean negative log likelihood per dimension.
  double loss = 0;
  /// Bounds on the largest standard deviation in any direction, which sets how long a trajectory
  /// must be: the largest along an axis, and the largest that the loss leaves room for.
  double width = 1;
  double most_width = 1;
  /// The root mean variance of the gradient's coordinates, which sets how short a step must be.
  double steepness = 1;
};

struct Lesson {
  std::shared_ptr<const Target> target;
  MapPointer map;
  /// The chains, in the coordinates of `target`.
  Batch points;
  MapQuality before;
  MapQuality after;

  std::size_t evaluations = 0;

  double gain() const { return before.loss / after.loss; }
};

struct LessonOptions {
  /// About how many multiplications the fits may cost.
  double work = 0;
  bool recentre = false;
  bool nonlinear = false;
  double autocorrelation_time = 1;
  /// The scale of a random walk that the chains accepted, or 0.
  double walk_scale = 0;
};

/// Fits the model's centring and then a map to `window`, and keeps what the chains had if that is
/// no worse on held-out draws. `points` are carried over.
Lesson learn_map(const RunPlan& plan, const Chains& chains, const Trace& window, Batch points,
                 const LessonOptions& options);

}  // namespace pushforward
