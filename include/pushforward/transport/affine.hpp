#pragma once

#include <cstddef>
#include <vector>

#include "pushforward/numerics/matrix.hpp"
#include "pushforward/transport/map.hpp"

/// Affine maps, each given by its inverse x = location + A r. They throw InputError for sizes that
/// disagree, numbers that are not finite, and scales that are not positive.
namespace pushforward {

MapPointer identity_map(std::size_t dimension);

/// A = diag(scales).
MapPointer diagonal_map(std::vector<double> location, std::vector<double> scales);

/// A = diag(scales) (I + Σ (stretches[k] - 1) u_k u_kᵀ), where the rows u_k of `directions` are
/// orthonormal. It costs time in proportion to the dimension times their number.
MapPointer low_rank_map(std::vector<double> location, std::vector<double> scales, Matrix directions,
                        std::vector<double> stretches);

/// A is the lower triangle of `cholesky`, so the map is triangular.
MapPointer dense_map(std::vector<double> location, Matrix cholesky);

/// load_map's reader of the kind "affine".
MapPointer load_affine_map(const Archive& archive);

}  // namespace pushforward
