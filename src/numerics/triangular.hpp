#pragma once

#include <cstddef>

#include "pushforward/numerics/lanes.hpp"

/// Triangular linear algebra with a different matrix in each lane. Matrices are n by n and
/// row-major, and `rows` holds `count` vectors of length n.
namespace pushforward::triangular {

/// Overwrites a matrix with its lower Cholesky factor. A pivot that is not positive becomes NaN.
void cholesky(Lanes* matrix, std::size_t n);
/// Overwrites the adjoint of the factor with that of the matrix's lower triangle.
void cholesky_adjoint(const Lanes* factor, Lanes* adjoint, std::size_t n);
/// Overwrites each row b with L⁻¹ b, or with L⁻ᵀ b.
void solve(const Lanes* lower, bool transposed, Lanes* rows, std::size_t count, std::size_t n);
/// Writes the lower triangle of -Σ a bᵀ over the rows of `a` and `b`, and zeros above it.
void negated_outer_sum(const Lanes* a, const Lanes* b, Lanes* result, std::size_t count,
                       std::size_t n);

}  // namespace pushforward::triangular
