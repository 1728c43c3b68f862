#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "pushforward/numerics/matrix.hpp"

// Dense linear algebra, on one thread and the baseline instruction set: for fitting, not for the
// inner loop of an evaluation. Of a symmetric or lower triangular argument, only the lower triangle
// is read. Sizes must agree.
namespace pushforward {

Matrix identity_matrix(std::size_t size);
Matrix transpose(const Matrix& a);
/// A B, and A x.
Matrix multiply(const Matrix& a, const Matrix& b);
std::vector<double> multiply(const Matrix& a, std::span<const double> x);
/// Aᵀ A.
Matrix gram(const Matrix& a);

/// The lower triangular L with L Lᵀ = A, or nothing unless A is finite and positive definite.
std::optional<Matrix> cholesky(const Matrix& a);
/// log det (L Lᵀ).
double cholesky_log_determinant(const Matrix& lower);

/// L⁻¹ B.
Matrix solve_lower(const Matrix& lower, const Matrix& b);
std::vector<double> solve_lower(const Matrix& lower, std::span<const double> b);
/// L⁻ᵀ B.
Matrix solve_lower_transposed(const Matrix& lower, const Matrix& b);
std::vector<double> solve_lower_transposed(const Matrix& lower, std::span<const double> b);
/// A⁻¹ B, or nothing where cholesky(A) gives nothing.
std::optional<Matrix> solve_spd(const Matrix& a, const Matrix& b);
std::optional<std::vector<double>> solve_spd(const Matrix& a, std::span<const double> b);

/// A = V diag(values) Vᵀ.
struct Eigensystem {
  std::vector<double> values;  ///< Increasing.
  Matrix vectors;              ///< Orthonormal; column k belongs to values[k].
};
/// Nothing unless A is finite.
std::optional<Eigensystem> symmetric_eigen(const Matrix& a);

/// A = Q R for an m × n matrix of any rank, with k = min(m, n).
struct ThinQr {
  Matrix q;  ///< m × k, with orthonormal columns.
  Matrix r;  ///< k × n, upper triangular, with no negative number on its diagonal.
};
ThinQr thin_qr(const Matrix& a);
/// R alone, in cache-sized steps however tall A is.
Matrix qr_factor(const Matrix& a);

}  // namespace pushforward
