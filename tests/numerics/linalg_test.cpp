#include "numerics/linalg.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "pushforward/numerics/random.hpp"

namespace pushforward {
namespace {

Matrix random_matrix(std::size_t rows, std::size_t columns) {
  Random random{rows * 1000 + columns};
  Matrix a(rows, columns);
  for (double& value : a.values()) value = random.normal();
  return a;
}

void expect_close(std::span<const double> a, std::span<const double> b) {
  ASSERT_EQ(a.size(), b.size());
  for (std::size_t i = 0; i < a.size(); ++i) ASSERT_NEAR(a[i], b[i], 1e-9);
}

void expect_close(const Matrix& a, const Matrix& b) {
  ASSERT_EQ(a.rows(), b.rows());
  expect_close(a.values(), b.values());
}

TEST(Linalg, ProductsFollowTheirDefinition) {
  const Matrix a = random_matrix(30, 9);
  const Matrix b = random_matrix(9, 4);
  Matrix expected(30, 4);
  for (std::size_t i = 0; i < 30; ++i) {
    for (std::size_t j = 0; j < 4; ++j) {
      for (std::size_t k = 0; k < 9; ++k) expected(i, j) += a(i, k) * b(k, j);
    }
  }
  expect_close(multiply(a, b), expected);
  expect_close(gram(a), multiply(transpose(a), a));
}

TEST(Linalg, SolvesUndoProducts) {
  const Matrix a = gram(random_matrix(80, 40));
  const Matrix x = random_matrix(40, 3);
  const Matrix lower = cholesky(a).value();
  expect_close(multiply(lower, transpose(lower)), a);
  expect_close(solve_lower(lower, multiply(lower, x)), x);
  expect_close(solve_spd(a, multiply(a, x)).value(), x);
  const Matrix v = random_matrix(1, 40);
  expect_close(solve_spd(a, multiply(a, v.values())).value(), v.values());
}

TEST(Linalg, CholeskyRefusesWhatIsNotPositiveDefinite) {
  EXPECT_FALSE(cholesky(Matrix(2, 2, 1)));
  EXPECT_FALSE(cholesky(Matrix(2, 2, NAN)));
  EXPECT_FALSE(symmetric_eigen(Matrix(2, 2, NAN)));
}

TEST(Linalg, EigenvectorsAreStretchedByTheirValues) {
  const Matrix a = gram(random_matrix(20, 6));
  const auto [values, vectors] = symmetric_eigen(a).value();
  Matrix diagonal(6, 6);
  double log_determinant = 0;
  for (std::size_t k = 0; k < 6; ++k) log_determinant += std::log(diagonal(k, k) = values[k]);
  expect_close(multiply(a, vectors), multiply(vectors, diagonal));
  expect_close(gram(vectors), identity_matrix(6));
  EXPECT_NEAR(cholesky_log_determinant(cholesky(a).value()), log_determinant, 1e-10);
}

TEST(Linalg, QrWorksForTallAndWideMatrices) {
  for (const Matrix& a : {random_matrix(2500, 5), random_matrix(3, 7)}) {
    const auto [q, r] = thin_qr(a);
    expect_close(multiply(q, r), a);
    expect_close(gram(q), identity_matrix(q.columns()));
    expect_close(qr_factor(a), r);
  }
}

}  // namespace
}  // namespace pushforward
