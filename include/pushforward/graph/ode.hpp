#pragma once

#include <cstddef>
#include <functional>
#include <span>

#include "pushforward/graph/tensor.hpp"

namespace pushforward {

struct OdeOptions {
  double relative_tolerance = 1e-6;
  double absolute_tolerance = 1e-6;
  /// For the whole solution, rejected steps included.
  std::size_t max_steps = 10'000;
};

/// dz/dt, in the shape of z. It is called once, on placeholders with one repeat. It may also use
/// Tensors from outside, if they have one repeat.
using OdeFunction =
    std::function<Tensor(const Tensor& t, const Tensor& z, std::span<const Tensor> arguments)>;

/// The solution of dz/dt = f(t, z, arguments) from z(t0) = z0, with one row for each of `times`,
/// which must not decrease nor start before t0. It has a gradient in every input.
///
/// Each point takes its own adaptive Dormand-Prince 5(4) steps. Where that fails, as on a stiff
/// system, the solution is NaN, and explain_failure() in explain.hpp says why. If every input is
/// a constant, it throws InputError with that reason.
Tensor ode(const OdeFunction& f, const Tensor& z0, const Tensor& t0, const Tensor& times,
           std::span<const Tensor> arguments, const OdeOptions& options = {});

}  // namespace pushforward
