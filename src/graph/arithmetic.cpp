// Element-wise nodes: constant folding, and the simplifications that every pass may rely on.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <utility>

#include "graph/build.hpp"
#include "graph/kernels.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

/// A table of combinations must be this much shorter than the rows that it serves.
constexpr std::size_t kRowsPerTableEntry = 4;

std::size_t common_size(std::span<const Expr> arguments) {
  std::size_t size = 1;
  for (const Expr& argument : arguments) {
    if (argument.size() == 1) continue;
    if (size != 1 && size != argument.size()) {
      throw Error("operands of sizes " + std::to_string(size) + " and " +
                  std::to_string(argument.size()) + " do not broadcast");
    }
    size = argument.size();
  }
  return size;
}

template <class Predicate>
bool is_constant_with_all(const Expr& a, Predicate predicate) {
  if (!a.is_constant()) return false;
  const std::span<const double> values = a.constant().values();
  return std::all_of(values.begin(), values.end(), predicate);
}

/// The one element that `a` repeats, or else `a`.
Expr unbroadcast(const Expr& a) {
  if (a->op == Op::kBroadcast) return a->arguments[0];
  const bool uniform =
      a.size() > 1 && is_constant_with_all(a, [&](double x) { return x == a.constant()[0]; });
  return uniform ? slice(a, 0, 1) : a;
}

/// Runs the evaluator's own kernel, with the elements side by side in the lanes.
Expr fold(Op op, std::span<const Expr> arguments, const Primitive* primitive, std::size_t size) {
  const std::size_t rows = std::min(blocks_for(size), kTileRows);
  // Unrolled loops fold single numbers by the million, and those need no allocation.
  std::array<Lanes, 5> one_row;
  std::vector<Lanes> many_rows(rows > 1 ? rows * (arguments.size() + 1) : 0);
  Lanes* const memory = rows > 1 ? many_rows.data() : one_row.data();
  ArrayInstruction instruction{.opcode = opcode_of(op), .detail = primitive};
  for (std::uint32_t k = 0; k < arguments.size(); ++k) {
    instruction.operands[k].offset = (k + 1) * rows;
  }
  const auto compute = [&](std::size_t first, std::size_t count) {
    for (std::size_t k = 0; k < arguments.size(); ++k) {
      const std::span<const double> values = arguments[k].constant().values();
      Lanes* const lanes = memory + (k + 1) * rows;
      std::fill_n(lanes, rows, Lanes::all(values.back()));
      if (values.size() > 1)
        std::memcpy(static_cast<void*>(lanes), &values[first], count * sizeof(double));
    }
    execute_rows({&instruction, 1}, {.main = memory}, 0, rows);
  };
  if (size == 1) {
    compute(0, 1);
    return memory[0][0];
  }
  std::vector<double> result(size);
  for (std::size_t first = 0; first < size; first += rows * kLanes) {
    const std::size_t count = std::min(rows * kLanes, size - first);
    compute(first, count);
    std::memcpy(&result[first], memory, count * sizeof(double));
  }
  return Expr(Array(std::move(result)));
}

/// An array and one number, as the two operands of an operation in either order.
struct WithNumber {
  Expr array;
  Expr number;
};

std::optional<WithNumber> with_number(const Expr& a, const Expr& b) {
  if (a.size() == b.size()) return std::nullopt;
  return a.size() == 1 ? WithNumber{b, a} : WithNumber{a, b};
}

std::optional<WithNumber> as_operation_with_number(const Expr& a, Op op) {
  return a->op == op ? with_number(a->arguments[0], a->arguments[1]) : std::nullopt;
}

bool is_scaled_square(const Expr& a) {
  const auto product = as_operation_with_number(a, Op::kMultiply);
  return product && product->array->op == Op::kSquare;
}

/// Keeps a Gaussian's exponent in the form square * number + number, which is one instruction.
/// Other sums and products are never regrouped, since that could lose digits.
Expr regroup_numbers(Op op, const Expr& a, const Expr& b) {
  const auto outer = with_number(a, b);
  if (!outer) return {};
  const auto& [array, number] = *outer;
  if (op == Op::kMultiply) {
    const auto inner = as_operation_with_number(array, op);
    return is_scaled_square(array) ? inner->array * (inner->number * number) : Expr();
  }
  const auto inner = as_operation_with_number(array, Op::kAdd);
  const bool shifted = inner && is_scaled_square(inner->array);
  if (op == Op::kAdd) return shifted ? inner->array + (inner->number + number) : Expr();
  return b.size() == 1 && (shifted || is_scaled_square(a)) ? a + -b : Expr();
}

Expr simplify_square(const Expr& a) {
  if (const auto product = as_operation_with_number(a, Op::kMultiply)) {
    return square(product->array) * square(product->number);
  }
  if (a->op == Op::kNegate) return square(a->arguments[0]);
  if (a->op == Op::kSqrt) return a->arguments[0];
  if (a->op != Op::kDivide) return {};
  const Expr& numerator = a->arguments[0];
  const Expr& denominator = a->arguments[1];
  if (denominator.is_constant() || denominator.size() < a.size()) {
    return square(numerator * (1.0 / denominator));
  }
  return denominator->op == Op::kSqrt ? square(numerator) / square(denominator) : Expr();
}

Expr simplify_product(const Expr& factor, const Expr& other) {
  if (as_number(factor) == 1.0) return other;
  return as_number(factor) == -1.0 ? -other : Expr();
}

/// A cheaper equal, or an empty Expr.
Expr simplify(Op op, std::span<const Expr> arguments, const Primitive* primitive) {
  const Expr& a = arguments.front();
  const Expr& b = arguments.back();
  if (op == Op::kAdd || op == Op::kSubtract || op == Op::kMultiply) {
    if (Expr regrouped = regroup_numbers(op, a, b)) return regrouped;
  }
  switch (op) {
    case Op::kAdd:
      if (as_number(a) == 0.0) return b;
      if (as_number(b) == 0.0) return a;
      if (a.size() != b.size()) return {};
      if (b->op == Op::kNegate) return a - b->arguments[0];
      return a->op == Op::kNegate ? b - a->arguments[0] : Expr();
    case Op::kSubtract:
      if (as_number(a) == 0.0) return -b;
      if (as_number(b) == 0.0) return a;
      return b->op == Op::kNegate ? a + b->arguments[0] : Expr();
    case Op::kMultiply:
      if (a.node() == b.node()) return square(a);
      return a.is_constant() ? simplify_product(a, b) : simplify_product(b, a);
    case Op::kDivide:
      return simplify_product(b, a);
    case Op::kNegate:
      return a->op == Op::kNegate ? a->arguments[0] : Expr();
    case Op::kSquare:
      return simplify_square(a);
    case Op::kMultiplyOrZero: {
      if (as_number(a) == 0.0) return a;
      const bool plain = is_constant_with_all(a, [](double x) { return x != 0; }) ||
                         is_constant_with_all(b, [](double x) { return std::isfinite(x); });
      return plain ? a * b : Expr();
    }
    case Op::kSelect:
      return as_number(a) ? arguments[*as_number(a) != 0 ? 1 : 2] : Expr();
    case Op::kApply:
      return primitive->simplify != nullptr ? primitive->simplify(arguments) : Expr();
    default:
      return {};
  }
}

/// f(a[i], b[i]) as f(a, b)[i], and f(a[i], b[j]) as a table of all pairs, where that is shorter;
/// else an empty Expr.
Expr before_gather(Op op, std::vector<Expr> arguments, const Primitive* primitive,
                   std::size_t size) {
  // The table has an axis for each distinct gather, the first one fastest.
  std::vector<Expr> axes;
  std::vector<std::size_t> strides{1};
  const auto axis_of = [&](const Expr& a) {
    const auto same = [&](const Expr& axis) {
      return axis->arguments[0].size() == a->arguments[0].size() &&
             axis->positions() == a->positions();
    };
    return static_cast<std::size_t>(std::find_if(axes.begin(), axes.end(), same) - axes.begin());
  };
  for (const Expr& argument : arguments) {
    if (argument.size() == 1) continue;
    if (argument->op != Op::kGather) return {};
    if (axis_of(argument) < axes.size()) continue;
    axes.push_back(argument);
    strides.push_back(strides.back() * argument->arguments[0].size());
    if (strides.back() * (axes.size() == 1 ? 1 : kRowsPerTableEntry) >= size) return {};
  }
  for (Expr& argument : arguments) {
    if (argument.size() == 1) continue;
    const Expr source = argument->arguments[0];
    const std::size_t stride = strides[axis_of(argument)];
    Positions along(strides.back());
    for (std::size_t i = 0; i < along.size(); ++i) along[i] = i / stride % source.size();
    argument = gather(source, std::move(along));
  }
  const Expr table = make_elementwise(op, std::move(arguments), primitive);
  if (axes.size() == 1) return gather(table, shared_positions(axes[0]));
  Positions entries(size);
  for (std::size_t k = 0; k < axes.size(); ++k) {
    for (std::size_t i = 0; i < size; ++i) entries[i] += strides[k] * axes[k]->positions()[i];
  }
  return gather(table, std::move(entries));
}

}  // namespace

Expr make_elementwise(Op op, std::vector<Expr> arguments, const Primitive* primitive) {
  const std::size_t full_size = common_size(arguments);
  if (full_size == 0) return Expr(Array());
  for (Expr& argument : arguments) argument = unbroadcast(argument);
  const std::size_t size = common_size(arguments);

  const bool constant =
      std::all_of(arguments.begin(), arguments.end(), [](auto& a) { return a.is_constant(); });
  Expr result =
      constant ? fold(op, arguments, primitive, size) : simplify(op, arguments, primitive);
  if (!result && size > 1) result = before_gather(op, arguments, primitive, size);
  if (!result) {
    const Node::Detail detail = op == Op::kApply ? Node::Detail(primitive) : Node::Detail();
    result = make_node(op, size, std::move(arguments), detail);
  }
  return broadcast(result, full_size);
}

Expr operator+(const Expr& a, const Expr& b) { return make_elementwise(Op::kAdd, {a, b}); }
Expr operator-(const Expr& a, const Expr& b) { return make_elementwise(Op::kSubtract, {a, b}); }
Expr operator*(const Expr& a, const Expr& b) { return make_elementwise(Op::kMultiply, {a, b}); }
Expr operator/(const Expr& a, const Expr& b) { return make_elementwise(Op::kDivide, {a, b}); }
Expr operator-(const Expr& a) { return make_elementwise(Op::kNegate, {a}); }
Expr square(const Expr& a) { return make_elementwise(Op::kSquare, {a}); }
Expr sqrt(const Expr& a) { return make_elementwise(Op::kSqrt, {a}); }
Expr less(const Expr& a, const Expr& b) { return make_elementwise(Op::kLess, {a, b}); }
Expr less_equal(const Expr& a, const Expr& b) { return make_elementwise(Op::kLessEqual, {a, b}); }
Expr equal(const Expr& a, const Expr& b) { return make_elementwise(Op::kEqual, {a, b}); }

Expr multiply_or_zero(const Expr& a, const Expr& b) {
  return make_elementwise(Op::kMultiplyOrZero, {a, b});
}

Expr select(const Expr& condition, const Expr& a, const Expr& b) {
  return make_elementwise(Op::kSelect, {condition, a, b});
}

Expr apply(const Primitive& primitive, std::vector<Expr> arguments) {
  return make_elementwise(Op::kApply, std::move(arguments), &primitive);
}

}  // namespace pushforward
