#include "graph/least_squares.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "graph/build.hpp"
#include "numerics/linalg.hpp"

namespace pushforward {
namespace {

/// Bounds the search, which could otherwise follow a recurrence along every one of its paths.
constexpr std::size_t kMostNodesInLinearForm = 1000;

/// An array as a sum of constant columns times unknowns.
class LinearForm {
 public:
  struct Rows {
    std::size_t first = 0;
    std::size_t count = 0;
  };
  /// Row i is weights[i] * (matrix[i] . coefficients). An empty matrix is a column of ones.
  struct Dense {
    Expr weights;
    Array matrix;
    Expr coefficients;
    /// The rows that it adds to; i counts from the first of them.
    Rows rows;
  };
  /// Row i is weights[i] * effects[groups[i]].
  struct Grouped {
    Expr weights;
    Expr effects;
  };

  explicit LinearForm(std::size_t rows) : all_rows_(rows), rows_{0, rows} {}

  /// Adds factor * weights * a, for one unknown factor and constant weights. False if `a` is not
  /// of this form.
  bool add(const Expr& a, const Expr& factor, const Expr& weights) {
    if (++visited_ > kMostNodesInLinearForm) return false;
    if (a.size() == 1) return add_dense({weights, {}, factor * a});
    if (a.is_constant()) return add_dense({weights * a, {}, factor});
    if (a->arguments.empty()) return false;
    const Expr& x = a->arguments.front();
    const Expr& y = a->arguments.back();
    switch (a->op) {
      case Op::kAdd:
        return add(x, factor, weights) && add(y, factor, weights);
      case Op::kSubtract:
        return add(x, factor, weights) && add(y, -factor, weights);
      case Op::kNegate:
        return add(x, -factor, weights);
      case Op::kBroadcast:
        return add(x, factor, weights);
      case Op::kMultiply:
        return is_scale(x) ? add_scaled(y, x, factor, weights)
                           : is_scale(y) && add_scaled(x, y, factor, weights);
      case Op::kDivide:
        return is_scale(y) && add_scaled(x, 1.0 / y, factor, weights);
      case Op::kLinear:
        return add_dense({weights, a->array(), factor * x});
      case Op::kConcatenate:
        return add_parts(a, factor, weights);
      case Op::kGather:
        if (rows_.count != all_rows_) return false;
        if (!groups) groups = shared_positions(a);
        grouped.push_back({weights, factor * x});
        return *groups == a->positions() && x.size() == grouped[0].effects.size();
      default:
        return false;
    }
  }

  std::size_t dense_columns = 0;
  std::vector<Dense> dense;
  std::vector<Grouped> grouped;
  SharedPositions groups;

 private:
  static bool is_scale(const Expr& a) { return a.size() == 1 || a.is_constant(); }

  bool add_scaled(const Expr& a, const Expr& scale, const Expr& factor, const Expr& weights) {
    return scale.size() == 1 ? add(a, factor * scale, weights) : add(a, factor, weights * scale);
  }

  bool add_parts(const Expr& whole, const Expr& factor, const Expr& weights) {
    const Rows outer = rows_;
    for (std::size_t k = 0; k < whole->arguments.size(); ++k) {
      const Expr& part = whole->arguments[k];
      const std::size_t start = whole->positions()[k];
      rows_ = {outer.first + start, part.size()};
      if (!add(part, factor, weights.size() == 1 ? weights : slice(weights, start, part.size()))) {
        return false;
      }
    }
    rows_ = outer;
    return true;
  }

  bool add_dense(Dense term) {
    term.rows = rows_;
    dense_columns += term.coefficients.size();
    dense.push_back(std::move(term));
    return true;
  }

  std::size_t all_rows_;
  /// Those that the array being added stands for.
  Rows rows_;
  std::size_t visited_ = 0;
};

/// A column of weights for each grouped term, then the dense columns.
Matrix design_matrix(const LinearForm& form, std::size_t rows) {
  Matrix design(rows, form.grouped.size() + form.dense_columns);
  std::size_t column = 0;
  const auto append = [&](const Array& weights, const Array& matrix, std::size_t width,
                          LinearForm::Rows filled) {
    for (std::size_t i = 0; i < filled.count; ++i) {
      const double weight = weights[weights.size() == 1 ? 0 : i];
      for (std::size_t j = 0; j < width; ++j) {
        design(filled.first + i, column + j) =
            matrix.size() == 0 ? weight : weight * matrix[i * width + j];
      }
    }
    column += width;
  };
  for (const auto& term : form.grouped) append(term.weights.constant(), {}, 1, {0, rows});
  for (const auto& term : form.dense) {
    append(term.weights.constant(), term.matrix, term.coefficients.size(), term.rows);
  }
  return design;
}

/// One step of Gram-Schmidt within each group. Returns each group's row of R: how much of every
/// column lies along column k. That much is then taken out of the design.
Matrix project_out(Matrix& design, std::size_t k, const Positions& groups, std::size_t count) {
  Matrix along(count, design.columns());
  for (std::size_t i = 0; i < design.rows(); ++i) {
    for (std::size_t j = k; j < design.columns(); ++j) {
      along(groups[i], j) += design(i, k) * design(i, j);
    }
  }
  for (std::size_t group = 0; group < count; ++group) {
    const double norm = std::sqrt(along(group, k));
    for (double& entry : along.row(group)) entry = norm > 0 ? entry / norm : 0;
  }
  for (std::size_t i = 0; i < design.rows(); ++i) {
    const double norm = along(groups[i], k);
    const double unit = norm > 0 ? design(i, k) / norm : 0;
    for (std::size_t j = k; j < design.columns(); ++j) design(i, j) -= unit * along(groups[i], j);
  }
  return along;
}

Array columns_of(const Matrix& matrix, std::size_t first, std::size_t count) {
  std::vector<double> values;
  for (std::size_t i = 0; i < matrix.rows(); ++i) {
    const std::span<const double> kept = matrix.row(i).subspan(first, count);
    values.insert(values.end(), kept.begin(), kept.end());
  }
  return {{matrix.rows(), count}, std::move(values)};
}

/// An empty Expr if the data is not finite, or if there would be little to gain.
Expr collapse(const LinearForm& form, std::size_t rows) {
  const std::size_t terms = form.grouped.size();
  const std::size_t group_count = terms == 0 ? 0 : form.grouped[0].effects.size();
  if (2 * (form.dense_columns + terms * group_count) > rows || form.dense.empty()) return {};
  Matrix design = design_matrix(form, rows);
  const std::span<const double> entries = design.values();
  if (!std::all_of(entries.begin(), entries.end(), [](double x) { return std::isfinite(x); })) {
    return {};
  }

  std::vector<Expr> parts;
  for (const auto& term : form.dense) parts.push_back(term.coefficients);
  const Expr coefficients = concatenate(parts);
  const auto dense_part = [&](const Matrix& r) {
    return linear(columns_of(r, terms, form.dense_columns), coefficients);
  };

  Expr total = 0.0;
  for (std::size_t k = 0; k < terms; ++k) {
    const Matrix along = project_out(design, k, *form.groups, group_count);
    Expr between = dense_part(along);
    for (std::size_t j = k; j < terms; ++j) {
      between = between + multiply_or_zero(Expr(columns_of(along, j, 1)), form.grouped[j].effects);
    }
    total = total + sum(square(between));
  }
  return total + sum(square(dense_part(qr_factor(design))));
}

}  // namespace

Expr sum_of_squares(const Expr& residuals) {
  LinearForm form(residuals.size());
  const Expr collapsed = form.add(residuals, 1.0, 1.0) ? collapse(form, residuals.size()) : Expr();
  return collapsed ? collapsed : sum(square(residuals));
}

}  // namespace pushforward
