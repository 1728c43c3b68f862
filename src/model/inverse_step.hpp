#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "model/ranges.hpp"

namespace pushforward {

struct InverseStep {
  Expr argument;
  /// d result / d argument.
  Expr slope;
  /// Some results come from no argument: it is NaN for those.
  bool partial = false;
};

/// Solves an element-wise node for its argument `which`, if it is one-to-one in that. `operands`
/// are its arguments, at the elements that `result` gives.
std::optional<InverseStep> inverse_step(const Node& node, std::size_t which,
                                        std::span<const Expr> operands, const Expr& result,
                                        Ranges& ranges);

}  // namespace pushforward
