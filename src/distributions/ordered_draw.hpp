#pragma once

#include <vector>

#include "distributions/order_grid.hpp"

namespace pushforward::formulas {

/// `count` vectors of `size` independent draws from `elements`, conditioned on increasing order.
/// They are exact, by rejection: nearly always at the first try if there are `grids`, one for all
/// the vectors or one for each. Without them there is no gradient.
Tensor draw_in_order(const Distribution& elements, std::size_t size, std::size_t count,
                     std::vector<OrderGrid> grids);

}  // namespace pushforward::formulas
