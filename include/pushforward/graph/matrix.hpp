#pragma once

#include <cstddef>

#include "pushforward/graph/tensor.hpp"

namespace pushforward {

// Functions of vectors. They work along the last axis, for each element of the others.

Tensor max_last(const Tensor& x);
Tensor log_sum_exp(const Tensor& x);
Tensor softmax(const Tensor& x);
Tensor log_softmax(const Tensor& x);
Tensor cumulative_sum(const Tensor& x);
/// In increasing order, with NaN last.
Tensor sort(const Tensor& x);
/// `count` elements from the 0-based position `first` on.
Tensor segment(const Tensor& x, std::size_t first, std::size_t count);

// Functions of matrices. A shape that does not fit throws InputError.

Tensor identity(std::size_t size);
Tensor diagonal(const Tensor& matrix);
/// The matrix with this diagonal.
Tensor diag_matrix(const Tensor& vector);
Tensor outer(const Tensor& a, const Tensor& b);

/// The lower triangular L with L Lᵀ = matrix, of which it reads the lower triangle. It holds NaN if
/// the matrix is not positive definite; a constant one then throws InputError.
Tensor cholesky(const Tensor& matrix);
/// L⁻¹ b and L⁻ᵀ b, for a vector or matrix b. They read the lower triangle of L.
Tensor solve_lower(const Tensor& lower, const Tensor& b);
Tensor solve_lower_transposed(const Tensor& lower, const Tensor& b);
/// A⁻¹ b and log det A, for a symmetric positive definite A.
Tensor solve_spd(const Tensor& matrix, const Tensor& b);
Tensor log_determinant_spd(const Tensor& matrix);

// Covariances of Gaussian processes, as Stan defines its gp_*_cov. `x` holds a number or a row for
// each point. The length scale is a scalar, or has an element for each column. With `other`, the
// result is the covariance between the points of `x`, in rows, and those of `other`.

Tensor exp_quad_cov(const Tensor& x, const Tensor& amplitude, const Tensor& length_scale,
                    const Tensor& other = {});
/// Matérn covariances, of smoothness 1/2, 3/2 and 5/2.
Tensor exponential_cov(const Tensor& x, const Tensor& amplitude, const Tensor& length_scale,
                       const Tensor& other = {});
Tensor matern32_cov(const Tensor& x, const Tensor& amplitude, const Tensor& length_scale,
                    const Tensor& other = {});
Tensor matern52_cov(const Tensor& x, const Tensor& amplitude, const Tensor& length_scale,
                    const Tensor& other = {});
/// Its length scale is a scalar.
Tensor periodic_cov(const Tensor& x, const Tensor& amplitude, const Tensor& length_scale,
                    const Tensor& period, const Tensor& other = {});

}  // namespace pushforward
