#pragma once

#include <vector>

#include "graph/build.hpp"

namespace pushforward {

/// The derivative of the objective in one node's elements: scale * values.
///
/// The scale is one number, kept apart so that it is applied once, after any sum, and not to every
/// row. `values` has the node's size, or size 1 if all are equal.
struct Adjoint {
  Expr scale = 1.0;
  Expr values;
  /// Some values are zero because the objective does not use those elements, which may be NaN.
  bool masked = false;

  /// All `size` elements, scaled.
  Expr expand(std::size_t size) const { return broadcast(scale * values, size); }
  Adjoint with_values(Expr other) const { return {scale, std::move(other), masked}; }
  /// Multiplied or divided by a partial derivative of a node of `size` elements.
  Adjoint times(const Expr& factor, std::size_t size) const;
  Adjoint over(const Expr& divisor, std::size_t size) const;
};

/// Collects what the uses of one node contribute to its adjoint.
class AdjointSum {
 public:
  bool empty() const { return !whole_.values && parts_.empty(); }

  void add(const Adjoint& adjoint);
  /// A contribution to some elements alone. The cost is in their number, not in the node's size.
  void add_at(Positions positions, const Adjoint& adjoint);
  Adjoint total(std::size_t size);

 private:
  struct Part {
    Positions positions;
    Adjoint adjoint;
  };
  Adjoint whole_{Expr(), Expr()};
  std::vector<Part> parts_;
};

/// Whether each of `size` elements is among the positions.
bool covers(const Positions& positions, std::size_t size);

}  // namespace pushforward
