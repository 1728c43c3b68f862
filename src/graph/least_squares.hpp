#pragma once

#include "pushforward/graph/expr.hpp"

namespace pushforward {

/// sum(square(residuals)). Where the residuals are linear in a few unknowns, and in effects of one
/// grouping, the rows are reduced once, by orthogonal transformations, to sufficient statistics.
Expr sum_of_squares(const Expr& residuals);

}  // namespace pushforward
