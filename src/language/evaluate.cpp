// The Interpreter's expressions.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "language/interpreter.hpp"

namespace pushforward::syntax {
namespace {

/// Throws InputError if a constant holds NaN, showing the matching elements of its operands.
void check_numbers(const Tensor& result, std::span<const Tensor> operands) {
  const auto position = first_nan(result.flat().constant());
  if (!position) return;
  std::string from;
  for (const Tensor& operand : operands) {
    if (!operand.is_constant()) continue;
    const Tensor spread = broadcast_to(operand, result.shape(), result.repeats());
    from += fmt::format("{} {}", from.empty() ? ", as it is computed from" : " and",
                        spread.flat().constant()[*position]);
  }
  throw InputError(fmt::format(
      "{} is not a number{}",
      result.rank() == 0
          ? "this"
          : element_name("element ", result.shape(), *position % result.size()) + " of this",
      from));
}

}  // namespace

Tensor Interpreter::evaluate(const Expression& expression, const Steps& steps) {
  return at(expression.span, [&]() -> Tensor {
    switch (expression.kind) {
      using enum Expression::Kind;
      case kNumber:
        return expression.number;
      case kName:
      case kIndex:
        return read(expression, steps);
      case kList: {
        const std::vector<Tensor> items = evaluate_all(expression.operands, steps);
        std::size_t size = 0;
        for (const Tensor& item : items) size += item.size();
        check_size({size}, common_repeats(items), max_elements_);
        return stack(items);
      }
      case kRange:
        return evaluate_range(expression, steps);
      case kChain:
        return evaluate_chain(expression, steps);
      case kChoice:
        return evaluate_choice(expression, steps);
      case kBuiltin: {
        const Builtin& builtin = *expression.builtins[0];
        const Override reading(reading_, std::max(reading_, builtin.reading));
        return compute(builtin, evaluate_all(expression.operands, steps));
      }
      case kFunction:
        return call(expression, steps);
      case kProbability:
        return evaluate_probability(expression, steps);
      case kOde:
        return solve_ode(expression, steps);
      default:
        return {};
    }
  });
}

std::vector<Tensor> Interpreter::evaluate_all(std::span<const Expression> expressions,
                                              const Steps& steps) {
  std::vector<Tensor> values;
  values.reserve(expressions.size());
  for (const Expression& expression : expressions) values.push_back(evaluate(expression, steps));
  return values;
}

Tensor Interpreter::evaluate_plain(const Expression& expression, const Steps& steps,
                                   std::string_view what) {
  const Override barred(effects_barred_, what);
  return evaluate(expression, steps);
}

// Observations are known in inference, so they may steer a model that is never simulated.
Tensor Interpreter::evaluate_known(const Expression& expression, const Steps& steps,
                                   std::string_view what) {
  Tensor value = evaluate_plain(expression, steps, what);
  if (value.is_constant()) return value;
  if (reading_ == Reading::kModelled) {
    const Override reading(reading_, Reading::kObserved);
    value = evaluate_plain(expression, steps, what);
  }
  if (!value.is_constant()) {
    throw Mistake(expression.span,
                  fmt::format("{} must be known from the data, but this depends on a random "
                              "variable or a param. A value may depend on one, as in `if c then a "
                              "else b` or mu[z]",
                              what));
  }
  builder_.refuse_simulation(
      unit_.place(expression.span),
      fmt::format("this model cannot be run forwards, as {} depends on what it draws", what));
  return value;
}

Tensor Interpreter::evaluate_integer(const Expression& expression, const Steps& steps,
                                     std::string_view what) {
  const Tensor value = evaluate_known(expression, steps, what);
  if (value.size() != 1) {
    throw Mistake(expression.span, fmt::format("{} needs one number here, not shape {}", what,
                                               describe(value.shape())));
  }
  for (const double number : value.flat().constant().values()) {
    if (std::isfinite(number) && number == std::floor(number)) continue;
    throw Mistake(
        expression.span,
        fmt::format("{} needs a whole number here, not {}. `%/%` divides integers", what, number));
  }
  return value.reshape({});
}

Tensor Interpreter::evaluate_range(const Expression& range, const Steps& steps,
                                   const Tensor& open_end) {
  if (range.operands[1].absent() && !open_end) {
    throw Mistake(range.span, "only a range that is an index may leave its end open");
  }
  const Tensor first = evaluate_integer(range.operands[0], steps, "a range");
  const Tensor last = open_end ? open_end : evaluate_integer(range.operands[1], steps, "a range");
  const std::array length{select(less(last, first), 0, last - first + 1)};
  const std::size_t count = BuiltinArguments{length, max_elements_}.length(0);
  check_size({count}, first.repeats(), max_elements_);
  return first + repeats_as_axis(per_step(all_steps(count)));
}

Tensor Interpreter::evaluate_choice(const Expression& choice, const Steps& steps) {
  const Tensor condition = evaluate(choice.operands[0], steps);
  if (!condition.is_constant() || condition.rank() > 0) {
    const Override barred(effects_barred_, kRandomBranch);
    const Tensor first = evaluate(choice.operands[1], steps);
    return select_between(condition, first, evaluate(choice.operands[2], steps));
  }
  const Fork split(condition);
  if (const auto branch = split.unanimous()) return evaluate(choice.operands[1 + *branch], steps);
  const Tensor first = evaluate(choice.operands[1], Steps(steps, split.takers(0)));
  check_size(first.shape(), steps.count(), max_elements_);
  return split.join({first, evaluate(choice.operands[2], Steps(steps, split.takers(1)))});
}

Tensor Interpreter::evaluate_chain(const Expression& chain, const Steps& steps) {
  Tensor result = evaluate(chain.operands[0], steps);
  for (std::size_t i = 1; i < chain.operands.size(); ++i) {
    const std::array pair{result, evaluate(chain.operands[i], steps)};
    const Span span = chain.operands[0].span.through(chain.operands[i].span);
    if (chain.labels[i - 1] == "*" && pair[0].rank() == 2 && pair[1].rank() > 0) {
      matrix_times_ = span;
    }
    result = at(span, [&] { return compute(*chain.builtins[i - 1], pair); });
  }
  return result;
}

Tensor Interpreter::compute(const Builtin& builtin, std::span<const Tensor> arguments) const {
  const BuiltinArguments checked{arguments, max_elements_};
  if (is_elementwise(builtin)) checked.allow_broadcast();
  Tensor result = builtin.compute(checked);
  // A branch that is not taken may hold anything.
  if (result.is_constant() && reading_ != Reading::kRaw && effects_barred_ != kRandomBranch) {
    check_numbers(result, is_elementwise(builtin) ? arguments : std::span<const Tensor>());
  }
  return result;
}

Tensor Interpreter::select_between(const Tensor& condition, const Tensor& a,
                                   const Tensor& b) const {
  BuiltinArguments{std::array{condition, a, b}, max_elements_}.allow_broadcast();
  return select(condition, a, b);
}

}  // namespace pushforward::syntax
