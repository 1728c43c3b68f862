// Nodes that combine many elements: sums, products with a constant matrix, and routines.
#include <algorithm>
#include <numeric>
#include <utility>

#include "graph/build.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

/// Sums of weights[i] * v[j] as a matrix times v, where that matrix is dense; else an empty Expr.
Expr as_linear(const Expr& products, const Positions& rows, std::size_t size) {
  if (products->op != Op::kMultiply) return {};
  const bool weights_first = products->arguments[0].is_constant();
  const Expr& weights = products->arguments[weights_first ? 0 : 1];
  const Expr& gathered = products->arguments[weights_first ? 1 : 0];
  if (!weights.is_constant() || weights.size() == 1 || gathered->op != Op::kGather) return {};
  const Expr& vector = gathered->arguments[0];
  if (size * vector.size() > products.size()) return {};
  std::vector<double> matrix(size * vector.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    matrix[rows[i] * vector.size() + gathered->positions()[i]] += weights.constant()[i];
  }
  return linear(Array({size, vector.size()}, std::move(matrix)), vector);
}

/// Sums of whole rows of a short table, as a gather from the sums of its rows; else an empty Expr.
Expr as_row_sums(const Expr& gathered, const Positions& rows, std::size_t size) {
  if (gathered->op != Op::kGather || gathered.size() % size != 0) return {};
  const Expr& table = gathered->arguments[0];
  const Positions& read = gathered->positions();
  const std::size_t width = gathered.size() / size;
  if (table.size() % width != 0 || table.size() >= gathered.size()) return {};
  Positions chosen(size);
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::size_t row = i / width;
    if (i % width == 0) chosen[row] = read[i] / width;
    if (rows[i] != row || read[i] != chosen[row] * width + i % width) return {};
  }
  const Positions table_rows(rows.data(), rows.data() + table.size());
  return gather(scatter_sum(table, table_rows, table.size() / width), std::move(chosen));
}

Expr multiply_matrix(Op op, const Array& matrix, const Expr& vector) {
  const bool transposed = op == Op::kLinearTransposed;
  const std::size_t rows = matrix.shape().at(0);
  const std::size_t columns = matrix.shape().at(1);
  if (vector.size() != (transposed ? rows : columns)) {
    throw Error("a matrix of shape " + describe(matrix.shape()) + " does not fit its vector");
  }
  const std::size_t size = transposed ? columns : rows;
  if (!vector.is_constant() && vector.size() > 0) return make_node(op, size, {vector}, matrix);
  std::vector<double> result(size);
  for (std::size_t i = 0; i < rows; ++i) {
    for (std::size_t j = 0; j < columns; ++j) {
      result[transposed ? j : i] += matrix[i * columns + j] * vector.constant()[transposed ? i : j];
    }
  }
  return Expr(Array(std::move(result)));
}

Expr call_on_constants(const Routine& routine, std::span<const Expr> arguments, std::size_t size) {
  std::vector<std::vector<Lanes>> inputs;
  for (const Expr& argument : arguments) {
    std::vector<Lanes>& input = inputs.emplace_back();
    for (const double value : argument.constant().values()) input.push_back(Lanes::all(value));
  }
  std::vector<Lanes> result(size);
  routine.runner()(std::vector<std::span<const Lanes>>(inputs.begin(), inputs.end()), result);
  std::vector<double> values(size);
  for (std::size_t i = 0; i < size; ++i) values[i] = result[i][0];
  return Expr(Array(std::move(values)));
}

}  // namespace

Expr sum(const Expr& a) {
  if (a.size() == 0) return 0.0;
  if (a.size() == 1) return a;
  if (a->op == Op::kBroadcast) return static_cast<double>(a.size()) * a->arguments[0];
  if (!a.is_constant()) return make_node(Op::kSum, 1, {a});
  const std::span<const double> values = a.constant().values();
  return std::accumulate(values.begin(), values.end(), 0.0);
}

Expr scatter_sum(const Expr& a, Positions positions, std::size_t size) {
  return scatter_sum(a, std::make_shared<const Positions>(std::move(positions)), size);
}

Expr scatter_sum(const Expr& a, const SharedPositions& positions, std::size_t size) {
  const Positions& at = *positions;
  if (at.size() != a.size() ||
      std::any_of(at.begin(), at.end(), [&](auto i) { return i >= size; })) {
    throw Error("a scatter's positions do not fit its arrays");
  }
  if (size == 1) return sum(a);
  if (at.size() == size && at == consecutive(size)) return a;
  if (a.is_constant() || at.empty()) {
    std::vector<double> sums(size);
    for (std::size_t i = 0; i < at.size(); ++i) sums[at[i]] += a.constant()[i];
    return Expr(Array(std::move(sums)));
  }
  if (Expr product = as_linear(a, at, size)) return product;
  if (Expr sums = as_row_sums(a, at, size)) return sums;
  return make_node(Op::kScatterSum, size, {a}, positions);
}

Expr linear(const Array& matrix, const Expr& vector) {
  return multiply_matrix(Op::kLinear, matrix, vector);
}

Expr linear_transposed(const Array& matrix, const Expr& vector) {
  return multiply_matrix(Op::kLinearTransposed, matrix, vector);
}

Expr call(std::shared_ptr<const Routine> routine, std::vector<Expr> arguments, std::size_t size) {
  if (std::all_of(arguments.begin(), arguments.end(), [](auto& a) { return a.is_constant(); })) {
    return call_on_constants(*routine, arguments, size);
  }
  return make_node(Op::kCall, size, std::move(arguments), std::move(routine));
}

}  // namespace pushforward
