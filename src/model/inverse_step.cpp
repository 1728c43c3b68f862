#include "model/inverse_step.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "pushforward/graph/special.hpp"

namespace pushforward {
namespace {

Tensor as_vector(const Expr& flat) { return {flat, {flat.size()}}; }

Tensor only_where(const Tensor& condition, const Tensor& value) {
  return select(condition, value, std::numeric_limits<double>::quiet_NaN());
}

bool is_odd_integer(const Expr& exponent) {
  return exponent.is_constant() &&
         std::all_of(exponent.constant().values().begin(), exponent.constant().values().end(),
                     [](double power) { return std::abs(std::fmod(power, 2)) == 1; });
}

Tensor root(const Tensor& y, const Expr& exponent, bool base_is_positive) {
  const Tensor size = pow(abs(y), 1 / as_vector(exponent));
  if (base_is_positive) return only_where(less_equal(0, y), size);
  return is_odd_integer(exponent) ? select(less(y, 0), -size, size) : Tensor();
}

/// Empty for a function that is not one-to-one.
Tensor invert_function(std::string_view name, const Tensor& y) {
  if (name == "exp") return log(y);
  if (name == "expm1") return log1p(y);
  if (name == "log") return exp(y);
  if (name == "log1p") return expm1(y);
  if (name == "tanh") return 0.5 * (log1p(y) - log1p(-y));
  if (name == "atan") return only_where(less(abs(y), std::numbers::pi / 2), sin(y) / cos(y));
  if (name == "inv_logit") return logit(y);
  if (name == "logit") return inv_logit(y);
  if (name == "log1p_exp") return y + log1m_exp(-y);
  if (name == "log1m_exp") return log1m_exp(y);
  if (name == "normal_cdf") return normal_quantile(y);
  if (name == "normal_quantile") return normal_cdf(y);
  return {};
}

std::optional<InverseStep> invert_primitive(const Node& node, std::size_t which,
                                            std::span<const Expr> operands, const Expr& result,
                                            Ranges& ranges) {
  const Primitive& primitive = node.primitive();
  const Tensor y = as_vector(result);
  Tensor x;
  if (primitive.name != "pow") {
    x = invert_function(primitive.name, y);
  } else if (which == 0) {
    x = root(y, operands[1], ranges(node.arguments[0]).low >= 0);
  } else {
    x = log(y) / log(as_vector(operands[0]));
  }
  if (!x) return {};
  std::vector<Expr> arguments(operands.begin(), operands.end());
  arguments[which] = x.flat();
  return InverseStep{x.flat(), primitive.partial(which, arguments, result), true};
}

}  // namespace

std::optional<InverseStep> inverse_step(const Node& node, std::size_t which,
                                        std::span<const Expr> operands, const Expr& result,
                                        Ranges& ranges) {
  const Expr& other = operands[operands.size() - 1 - which];
  switch (node.op) {
    case Op::kAdd:
      return InverseStep{result - other, 1.0};
    case Op::kSubtract:
      return InverseStep{which == 0 ? result + other : other - result, 1.0};
    case Op::kMultiply:
      return InverseStep{result / other, other};
    case Op::kDivide:
      if (which == 0) return InverseStep{result * other, 1 / other};
      return InverseStep{other / result, square(result) / other};
    case Op::kNegate:
      return InverseStep{-result, 1.0};
    case Op::kSqrt: {
      const Tensor y = as_vector(result);
      return InverseStep{only_where(less_equal(0, y), square(y)).flat(), 0.5 / result, true};
    }
    case Op::kSquare:
      if (ranges(node.arguments[0]).low < 0) return {};
      return InverseStep{sqrt(result), 2 * sqrt(result), true};
    case Op::kApply:
      return invert_primitive(node, which, operands, result, ranges);
    default:
      return {};
  }
}

}  // namespace pushforward
