#pragma once

#include <cstddef>
#include <vector>

#include "estimators/optimization_summit.hpp"

namespace pushforward {

/// The user's variables at a point, column by column.
std::vector<double> variables_at(Surface& surface, std::span<const double> point);

/// Of each column, by the delta method. NaN for an integer, and for whatever is on a boundary or
/// moves along a flat direction; the others hold those fixed.
std::vector<double> delta_method_errors(Surface& surface, const Summit& summit);

/// Draws from the normal approximation on the coordinates, as `reporter` reports them.
Draws laplace_draws(Surface& surface, const Summit& summit, const Target& reporter,
                    std::size_t count, Random random);

}  // namespace pushforward
