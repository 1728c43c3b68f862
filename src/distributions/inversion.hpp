#pragma once

#include <functional>
#include <span>
#include <vector>

#include "distributions/formulas.hpp"

namespace pushforward::formulas {

/// A function of the scalars (x, arguments...), in each repeat.
using Residual = std::function<Tensor(std::span<const Tensor> values)>;

/// The derivative, in each of its arguments, of the root x of a residual.
std::vector<Expr> implicit_slopes(const Residual& residual, const Expr& root,
                                  std::span<const Expr> arguments);

/// The least x whose CDF has these log odds, or more, for a family whose parameters are scalars.
Tensor invert_cdf(const Distribution& distribution, In log_odds);

}  // namespace pushforward::formulas
