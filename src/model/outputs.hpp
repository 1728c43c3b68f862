#pragma once

#include <vector>

#include "model/joint_density.hpp"
#include "model/variables.hpp"

/// What a posterior computes besides its density, as expressions of the coordinates' inputs.
namespace pushforward {

/// The columns of the reported variables. Noise draws whatever is summed out or kDrawn.
Expr report_values(const Conditioned& posterior, const std::vector<Reported>& variables);

/// The coordinates of a draw from the prior, as a function of noise.
Expr prior_coordinates(const Lowering& lowering);

/// The x of each element of the centring map.
Expr mapped_values(const Lowering& lowering);

/// The coordinates of the same point when the centring map has these a and b instead.
Expr recentred_coordinates(const Lowering& lowering, const Expr& precision, const Expr& centre);

}  // namespace pushforward
