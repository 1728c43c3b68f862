// The built-in functions of linear algebra, and covariances of Gaussian processes.
#include <algorithm>
#include <vector>

#include "language/builtins.hpp"
#include "pushforward/graph/functions.hpp"
#include "pushforward/graph/matrix.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

using Args = const BuiltinArguments&;

std::size_t side_of(const Tensor& matrix) {
  if (matrix.rank() != 2 || matrix.shape()[0] != matrix.shape()[1]) {
    throw InputError("expected a square matrix, not shape " + describe(matrix.shape()));
  }
  return matrix.shape()[0];
}

Tensor product_within(Args limits, const Tensor& a, const Tensor& b) {
  // A dot product passes through its terms.
  const std::size_t rows = a.rank() == 2 ? a.shape()[0] : b.rank() == 2 ? 1 : a.size();
  limits.allow({rows, b.rank() == 2 ? b.shape()[1] : 1});
  return matmul(a, b);
}

Tensor matrix_product(Args x) { return product_within(x, x[0], x[1]); }

/// Bᵀ A B.
Tensor quad_form(Args x) {
  return product_within(x, transpose(x[1]), product_within(x, x[0], x[1]));
}

/// The matrix with its rows (axis 0) or columns (axis 1) multiplied by the elements of a vector.
Tensor scaled(Args limits, const Tensor& matrix, const Tensor& scales, std::size_t axis) {
  if (matrix.rank() != 2 || scales.shape() != Shape{matrix.shape()[axis]}) {
    throw InputError("a diagonal of shape " + describe(scales.shape()) +
                     " does not fit a matrix of shape " + describe(matrix.shape()));
  }
  limits.allow(matrix.shape());
  return matrix * (axis == 0 ? scales.reshape({scales.size(), 1}) : scales);
}

Tensor add_diag(Args x) {
  const std::size_t n = side_of(x[0]);
  x.allow({n, n});
  return x[0] + diag_matrix(broadcast_to(x[1], {n}, x[1].repeats()));
}

/// A = Q R, with Qᵀ b if there is a b. Q is the product of one Householder reflection for each
/// column, which is stable without pivoting, so every lane does the same work.
struct Reflected {
  Tensor upper;
  Tensor right_side;
};

Reflected reflect(Args limits, const Tensor& matrix, const Tensor& b = {}) {
  const std::size_t n = side_of(matrix);
  limits.allow({n, n * n + (b ? b.size() : 0)});
  Reflected result{matrix, b};
  for (std::size_t k = 0; k < n; ++k) {
    std::vector<double> below(n, 1.0);
    std::fill_n(below.begin(), k, 0.0);
    const Tensor pivot = double(k);
    const Tensor unit = index(identity(n), {&pivot, 1});
    const Tensor column = index(transpose(result.upper), {&pivot, 1}) * Array(std::move(below));
    const Tensor sign = 1 - 2 * less(index(column, {&pivot, 1}), 0);
    const Tensor normal = column + sign * sqrt(sum(square(column))) * unit;
    const Tensor twice = 2 * normal / sum(square(normal));
    for (Tensor* part : {&result.upper, &result.right_side}) {
      if (!*part) continue;
      const Tensor along = matmul(normal, *part);
      *part = *part - (part->rank() == 2 ? outer(twice, along) : twice * along);
    }
  }
  return result;
}

Tensor solve_within(Args limits, const Tensor& matrix, const Tensor& b) {
  const auto [upper, right_side] = reflect(limits, matrix, b);
  return solve_lower_transposed(transpose(upper), right_side);
}

template <Tensor (*kSolve)(const Tensor&, const Tensor&)>
Tensor solved(Args x) {
  x.allow(x[1].shape());
  return kSolve(x[0], x[1]);
}

void allow_covariance(Args x, const Tensor& points, const Tensor& other) {
  const std::size_t columns = other ? other.size() : points.rank() > 0 ? points.shape()[0] : 1;
  x.allow({points.size(), columns});
}

/// Stan's two forms: (x, amplitude, length_scale) and (x1, x2, amplitude, length_scale).
template <Tensor (*kCovariance)(const Tensor&, const Tensor&, const Tensor&, const Tensor&)>
Tensor covariance(Args x) {
  allow_covariance(x, x[0], x[3] ? x[1] : Tensor());
  return x[3] ? kCovariance(x[0], x[2], x[3], x[1]) : kCovariance(x[0], x[1], x[2], {});
}

Tensor periodic_covariance(Args x) {
  allow_covariance(x, x[0], x[4] ? x[1] : Tensor());
  return x[4] ? periodic_cov(x[0], x[2], x[3], x[4], x[1]) : periodic_cov(x[0], x[1], x[2], x[3]);
}

constexpr std::string_view kCovarianceParameters = "x amplitude length_scale _?";

constexpr Builtin kMatrixBuiltins[] = {
    {"@ dot_product inprod dot", "a b", matrix_product},
    {"transpose x'", "x", unary<transpose>},
    {"identity identity_matrix", "n",
     [](Args x) {
       x.allow({x.length(0), x.length(0)});
       return identity(x.length(0));
     }},
    {"diagonal", "x", unary<diagonal>},
    {"trace", "x", [](Args x) { return sum(diagonal(x[0])); }},
    {"diag_matrix", "x",
     [](Args x) {
       x.allow({x[0].size(), x[0].size()});
       return diag_matrix(x[0]);
     }},
    {"add_diag", "x diagonal", add_diag},
    {"outer", "a b",
     [](Args x) {
       x.allow({x[0].size(), x[1].size()});
       return outer(x[0], x[1]);
     }},
    {"diag_pre_multiply", "diagonal x", [](Args x) { return scaled(x, x[1], x[0], 0); }},
    {"diag_post_multiply", "x diagonal", [](Args x) { return scaled(x, x[0], x[1], 1); }},
    {"quad_form_diag", "x diagonal",
     [](Args x) { return scaled(x, scaled(x, x[0], x[1], 0), x[1], 1); }},
    {"quad_form", "a b", quad_form},
    {"crossprod", "x", [](Args x) { return product_within(x, transpose(x[0]), x[0]); }},
    {"tcrossprod multiply_lower_tri_self_transpose", "x",
     [](Args x) { return product_within(x, x[0], transpose(x[0])); }},

    {"cholesky cholesky_decompose", "x", unary<cholesky>},
    {"mdivide_left_tri_low", "lower b", solved<solve_lower>},
    {"mdivide_left_spd", "a b", solved<solve_spd>},
    {"inverse_spd", "x", [](Args x) { return solve_spd(x[0], identity(side_of(x[0]))); }},
    {"log_determinant_spd", "x", unary<log_determinant_spd>},
    {"solve mdivide_left", "a b", [](Args x) { return solve_within(x, x[0], x[1]); }},
    {"inverse", "x", [](Args x) { return solve_within(x, x[0], identity(side_of(x[0]))); }},
    {"log_determinant", "x",
     [](Args x) { return sum(log(abs(diagonal(reflect(x, x[0]).upper)))); }},

    {"exp_quad_cov gp_exp_quad_cov cov_exp_quad", kCovarianceParameters, covariance<exp_quad_cov>},
    {"exponential_cov gp_exponential_cov", kCovarianceParameters, covariance<exponential_cov>},
    {"matern32_cov gp_matern32_cov", kCovarianceParameters, covariance<matern32_cov>},
    {"matern52_cov gp_matern52_cov", kCovarianceParameters, covariance<matern52_cov>},
    {"periodic_cov gp_periodic_cov", "x amplitude length_scale period _?", periodic_covariance},
};

}  // namespace

std::span<const Builtin> matrix_builtins() { return kMatrixBuiltins; }

}  // namespace pushforward
