#include "numerics/linalg.hpp"

#include <Eigen/Cholesky>
#include <Eigen/Eigenvalues>
#include <Eigen/QR>
#include <algorithm>
#include <cmath>

namespace pushforward {
namespace {

// Eigen sees only column-major matrices, since each further layout multiplies its compile time. Our
// row-major A is its Aᵀ, without a copy.
using Dense = Eigen::MatrixXd;

/// Rows that qr_factor takes in at a time: with tens of columns they fit the L2 cache.
constexpr std::size_t kQrRows = 1024;

Eigen::Map<const Dense> transposed_view(const Matrix& a) {
  return {a.values().data(), static_cast<Eigen::Index>(a.columns()),
          static_cast<Eigen::Index>(a.rows())};
}

Eigen::Map<Dense> transposed_view(Matrix& a) {
  return {a.values().data(), static_cast<Eigen::Index>(a.columns()),
          static_cast<Eigen::Index>(a.rows())};
}

Dense to_dense(const Matrix& a) { return transposed_view(a).transpose(); }

Matrix from_dense(const Dense& a) {
  Matrix result(a.rows(), a.cols());
  transposed_view(result) = a.transpose();
  return result;
}

Matrix as_column(std::span<const double> x) {
  Matrix column(x.size(), 1);
  std::copy(x.begin(), x.end(), column.values().begin());
  return column;
}

std::vector<double> flatten(const Matrix& a) { return {a.values().begin(), a.values().end()}; }

bool lower_triangle_is_finite(const Matrix& a) {
  for (std::size_t i = 0; i < a.rows(); ++i) {
    for (std::size_t j = 0; j <= i; ++j) {
      if (!std::isfinite(a(i, j))) return false;
    }
  }
  return true;
}

/// R, with each row's sign chosen to make the diagonal non-negative.
Matrix upper_factor(const Eigen::HouseholderQR<Dense>& qr) {
  const Dense& packed = qr.matrixQR();
  Matrix r(std::min(packed.rows(), packed.cols()), packed.cols());
  for (std::size_t i = 0; i < r.rows(); ++i) {
    const double sign = packed(i, i) < 0 ? -1 : 1;
    for (std::size_t j = i; j < r.columns(); ++j) r(i, j) = sign * packed(i, j);
  }
  return r;
}

}  // namespace

Matrix identity_matrix(std::size_t size) {
  Matrix identity(size, size);
  for (std::size_t i = 0; i < size; ++i) identity(i, i) = 1;
  return identity;
}

Matrix transpose(const Matrix& a) {
  Matrix result(a.columns(), a.rows());
  transposed_view(result) = transposed_view(a).transpose();
  return result;
}

Matrix multiply(const Matrix& a, const Matrix& b) {
  Matrix product(a.rows(), b.columns());
  transposed_view(product).noalias() = transposed_view(b) * transposed_view(a);
  return product;
}

std::vector<double> multiply(const Matrix& a, std::span<const double> x) {
  return flatten(multiply(a, as_column(x)));
}

Matrix gram(const Matrix& a) {
  Matrix product(a.columns(), a.columns());
  if (a.values().empty()) return product;
  transposed_view(product).selfadjointView<Eigen::Lower>().rankUpdate(transposed_view(a));
  for (std::size_t i = 0; i < product.rows(); ++i) {
    for (std::size_t j = 0; j < i; ++j) product(i, j) = product(j, i);
  }
  return product;
}

std::optional<Matrix> cholesky(const Matrix& a) {
  const Eigen::LLT<Dense> factorisation(to_dense(a));
  if (factorisation.info() != Eigen::Success) return std::nullopt;
  Matrix lower = from_dense(factorisation.matrixL());
  if (!lower_triangle_is_finite(lower)) return std::nullopt;
  return lower;
}

double cholesky_log_determinant(const Matrix& lower) {
  double sum = 0;
  for (std::size_t i = 0; i < lower.rows(); ++i) sum += std::log(lower(i, i));
  return 2 * sum;
}

// X = L⁻¹ B is Xᵀ = Bᵀ L⁻ᵀ, and Lᵀ is the upper triangle of the view.
Matrix solve_lower(const Matrix& lower, const Matrix& b) {
  Matrix x = b;
  if (x.values().empty()) return x;
  transposed_view(lower).triangularView<Eigen::Upper>().solveInPlace<Eigen::OnTheRight>(
      transposed_view(x));
  return x;
}

Matrix solve_lower_transposed(const Matrix& lower, const Matrix& b) {
  Matrix x = b;
  if (x.values().empty()) return x;
  transposed_view(lower).transpose().triangularView<Eigen::Lower>().solveInPlace<Eigen::OnTheRight>(
      transposed_view(x));
  return x;
}

std::vector<double> solve_lower(const Matrix& lower, std::span<const double> b) {
  std::vector<double> x(b.begin(), b.end());
  for (std::size_t i = 0; i < x.size(); ++i) {
    double rest = x[i];
    for (std::size_t j = 0; j < i; ++j) rest -= lower(i, j) * x[j];
    x[i] = rest / lower(i, i);
  }
  return x;
}

std::vector<double> solve_lower_transposed(const Matrix& lower, std::span<const double> b) {
  std::vector<double> x(b.begin(), b.end());
  for (std::size_t i = x.size(); i-- > 0;) {
    const double known = x[i] /= lower(i, i);
    for (std::size_t j = 0; j < i; ++j) x[j] -= lower(i, j) * known;
  }
  return x;
}

std::optional<Matrix> solve_spd(const Matrix& a, const Matrix& b) {
  const std::optional<Matrix> lower = cholesky(a);
  if (!lower) return std::nullopt;
  return solve_lower_transposed(*lower, solve_lower(*lower, b));
}

std::optional<std::vector<double>> solve_spd(const Matrix& a, std::span<const double> b) {
  const std::optional<Matrix> lower = cholesky(a);
  if (!lower) return std::nullopt;
  return solve_lower_transposed(*lower, solve_lower(*lower, b));
}

std::optional<Eigensystem> symmetric_eigen(const Matrix& a) {
  if (a.rows() == 0) return Eigensystem{};
  if (!lower_triangle_is_finite(a)) return std::nullopt;
  const Eigen::SelfAdjointEigenSolver<Dense> solver(to_dense(a));
  if (solver.info() != Eigen::Success) return std::nullopt;
  const double* values = solver.eigenvalues().data();
  return Eigensystem{{values, values + a.rows()}, from_dense(solver.eigenvectors())};
}

ThinQr thin_qr(const Matrix& a) {
  const auto rank = static_cast<Eigen::Index>(std::min(a.rows(), a.columns()));
  if (rank == 0) return {Matrix(a.rows(), 0), Matrix(0, a.columns())};
  const Eigen::HouseholderQR<Dense> qr(to_dense(a));
  Dense q = Dense::Zero(qr.rows(), rank);
  for (Eigen::Index j = 0; j < rank; ++j) q(j, j) = qr.matrixQR()(j, j) < 0 ? -1 : 1;
  qr.householderQ().applyThisOnTheLeft(q);
  return {from_dense(q), upper_factor(qr)};
}

Matrix qr_factor(const Matrix& a) {
  const std::size_t columns = a.columns();
  const std::size_t step = std::max(kQrRows, 8 * columns);
  Matrix r(0, columns);
  for (std::size_t first = 0; columns > 0 && first < a.rows(); first += step) {
    const std::size_t rows = std::min(step, a.rows() - first);
    Matrix stacked(r.rows() + rows, columns);
    double* const below = std::copy_n(r.values().data(), r.values().size(), &stacked(0, 0));
    std::copy_n(a.row(first).data(), rows * columns, below);
    r = upper_factor(Eigen::HouseholderQR<Dense>(to_dense(stacked)));
  }
  return r;
}

}  // namespace pushforward
