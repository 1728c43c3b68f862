#pragma once

#include "graph/ode_solver.hpp"

namespace pushforward {

/// dz/dt = slope, in terms of three inputs.
struct OdeSystem {
  Expr time;
  Expr state;
  Expr parameters;
  Expr slope;
  /// Step functions of time within the slope.
  Expr switches;
  dormand_prince::Packing packing;
  OdeOptions options;
  /// Whether the start or the times need a gradient.
  bool moving_times = false;
};

/// The solutions of the problems that follow one another in `inputs`.
Expr solve_system(const OdeSystem& system, const Expr& inputs);

}  // namespace pushforward
