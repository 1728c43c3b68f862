#pragma once

#include <cstddef>
#include <vector>

#include "model/binding.hpp"
#include "model/centring.hpp"
#include "model/checks.hpp"

namespace pushforward {

/// Where the coordinates of each part lie. Those of a group are consecutive.
struct Coordinates {
  struct Slot {
    std::size_t first = 0;
    std::size_t count = 0;
    /// Of a kMapped part: where its numbers start in `precision`, `centre` and `nudge`.
    std::size_t first_pull = 0;
  };
  std::vector<Slot> slots;
  /// How many of them stand for parts. With none, `point` has one that stands for nothing.
  std::size_t used = 0;

  // The inputs of every program of a posterior.
  Expr point;
  Expr precision;
  Expr centre;
  Expr nudge;
  std::vector<Expr> inputs() const { return {point, precision, centre, nudge}; }

  /// The a and b of `count` draws of shape `event`, from a kMapped part on.
  Pull pull(std::size_t part, const Shape& event, std::size_t count,
            const Tensor& noise_scale) const;
};

Coordinates place_coordinates(const StoryPlan& plan);

/// A group in terms of the coordinates.
struct LoweredGroup {
  Distribution distribution;
  Tensor value;
  std::vector<Check> checks;
  /// The log density of each draw; that of the coordinates, for a kMapped group. A kDrawn group has
  /// none.
  Expr log_density;
  /// Empty if it is zero.
  Expr log_jacobian;
  /// Of a kMapped group.
  Located located;
  Tensor noise_scale;
};

/// A plan in terms of the coordinates. Each kSummed or kDrawn part is still a placeholder.
struct Lowering {
  StoryPlan plan;
  Coordinates coordinates;
  /// Of each part.
  std::vector<Tensor> values;
  std::vector<LoweredGroup> groups;
  std::vector<Expr> factors;
};

/// Throws ModelError for data outside a support, or for a constant argument that is not allowed.
Lowering lower(StoryPlan plan);

/// The log density of each of a distribution's draws.
Expr log_density_of(const Distribution& distribution, const Tensor& value);

}  // namespace pushforward
