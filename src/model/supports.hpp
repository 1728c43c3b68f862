#pragma once

#include <cstddef>
#include <vector>

#include "pushforward/distributions/distribution.hpp"

namespace pushforward {

inline bool is_discrete(Support::Kind kind) {
  return kind == Support::Kind::kInteger || kind == Support::Kind::kCounts;
}

/// The unconstrained coordinates that stand for one draw of this shape.
std::size_t coordinate_count(Support::Kind kind, const Shape& event);

struct Constrained {
  Tensor value;
  /// Its sum turns a density of the values into a density of the coordinates with the same
  /// integral. Empty if it is zero.
  Tensor log_jacobian;
};

/// Carries coordinates onto a support: `count` draws of shape `event`.
///
/// An integer is the floor of a real number, so its density is a step function, and the gradient
/// passes straight through the floor. An angle is that of a point in the plane, so no cut splits a
/// mode.
Constrained constrain(const Support& support, const Shape& event, std::size_t count,
                      const Expr& coordinates);

/// Coordinates that constrain() carries to `value`. Where there are many, it draws among them, so
/// that a draw of the value becomes a draw of the coordinates.
Expr unconstrain(const Support& support, const Tensor& value);

}  // namespace pushforward
