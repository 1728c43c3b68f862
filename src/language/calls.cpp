// The Interpreter's calls of functions, and its distributions.
#include <fmt/core.h>

#include <algorithm>

#include "language/call_resolver.hpp"
#include "language/either.hpp"
#include "language/interpreter.hpp"
#include "language/probability.hpp"
#include "pushforward/graph/ode.hpp"

namespace pushforward::syntax {
namespace {

/// Within one call of a function from outside it. Branching recursion reaches this in a blink.
constexpr std::size_t kMaxRecursiveCalls = 10'000;

}  // namespace

Tensor Interpreter::call(const Expression& call, const Steps& steps) {
  const std::vector<Tensor> arguments = evaluate_all(call.operands, steps);
  const Effects& effects = unit_.functions[call.slot].effects;
  // A map of arguments that all the steps share is computed once.
  const bool per_step = effects.draws || effects.adds_factors;
  return invoke(call, arguments, per_step ? steps.count() : common_repeats(arguments));
}

Tensor Interpreter::invoke(const Expression& call, std::span<const Tensor> arguments,
                           std::size_t count) {
  const Function& function = unit_.functions[call.slot];
  Activation activation{statement_number(call.span), {}, &function};
  for (const std::size_t slot : function.arrays) {
    const Variable& array = unit_.variables[slot];
    activation.arrays[slot] =
        builder_.declare({.name = array.name, .hidden = true, .place = unit_.place(array.span)});
  }
  Steps calls(count);
  if (count > 1 && !function.arrays.empty()) calls.bind(kCallNumber, per_step(all_steps(count)));
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    calls.bind(function.parameters[i].slot, arguments[i]);
  }
  Recursion& recursion = recursions_[call.slot];
  recursion.calls = recursion.running ? recursion.calls + 1 : 0;
  if (recursion.calls > kMaxRecursiveCalls) {
    throw Mistake(call.span,
                  fmt::format("{} calls itself more than {} times, the limit", function.name,
                              kMaxRecursiveCalls),
                  true);
  }
  const Override running(recursion.running, true);
  const Override active(activation_, std::move(activation));
  try {
    execute(function.body, calls, nullptr);
  } catch (Mistake& mistake) {
    constexpr std::size_t kMostShown = 4;
    if (mistake.circumstances.size() < kMostShown) {
      mistake.circumstances.push_back(
          fmt::format("in {}, called at {}", function.name, unit_.place(call.span).brief()));
    }
    throw;
  }
  return calls.locals().at(function.result);
}

Tensor Interpreter::solve_ode(const Expression& call, const Steps& steps) {
  const std::span operands(call.operands);
  const std::vector<Tensor> start = evaluate_all(operands.first(3), steps);
  const std::vector<Tensor> arguments = evaluate_all(operands.subspan(6), steps);
  check_size({start[0].size(), start[2].size()},
             std::max(common_repeats(start), common_repeats(arguments)), max_elements_);

  const auto option = [&](const Expression& given, double otherwise) {
    if (given.absent()) return otherwise;
    const Tensor value = evaluate_known(given, steps, "an option of ode");
    constexpr double kLargest = 1e9;
    const double number = value.flat().size() == 1 ? value.flat().constant()[0] : 0;
    if (number > 0 && number <= kLargest) return number;
    throw Mistake(given.span, "an option of ode is one number, above 0 and at most 1e9");
  };
  OdeOptions options;
  options.relative_tolerance = option(operands[3], options.relative_tolerance);
  options.absolute_tolerance = option(operands[4], options.absolute_tolerance);
  options.max_steps = std::size_t(option(operands[5], double(options.max_steps)));

  const auto derivative = [&](const Tensor& t, const Tensor& z, std::span<const Tensor> rest) {
    std::vector<Tensor> all{t, z};
    all.insert(all.end(), rest.begin(), rest.end());
    const Override barred(effects_barred_, "the function of an ode");
    return invoke(call, all, 1);
  };
  return ode(derivative, start[0], start[1], start[2], arguments, options);
}

Source Interpreter::evaluate_source(const Expression& source, const Steps& steps) {
  return at(source.span, [&]() -> Source {
    const std::span operands(source.operands);
    if (source.kind == Expression::Kind::kChoice) return evaluate_either(source, steps);
    if (source.text == "density") return load_density(operands[0].text);
    if (!wraps_distribution(source.text)) {
      return make_source(source.text, evaluate_all(operands, steps));
    }
    const Source inner = evaluate_source(operands[0], steps);
    const std::vector<Tensor> bounds = evaluate_all(operands.subspan(1), steps);
    const auto wrap = source.text == "truncated"  ? truncated
                      : source.text == "censored" ? censored
                                                  : ordered;
    return wrap(inner, bounds[0], bounds[1]);
  });
}

Source Interpreter::evaluate_either(const Expression& choice, const Steps& steps) {
  const Tensor condition = evaluate(choice.operands[0], steps);
  const Override barred(effects_barred_, kRandomBranch);
  const Source first = evaluate_source(choice.operands[1], steps);
  const Source second = evaluate_source(choice.operands[2], steps);
  check_size(broadcast_shapes(condition.shape(), broadcast_shapes(first.shape(), second.shape())),
             steps.count(), max_elements_);
  return either(condition, first, second);
}

Source Interpreter::load_density(const std::string& path) {
  if (!options_.load_density) throw InputError("fitted densities cannot be loaded here");
  if (!densities_.contains(path)) densities_.emplace(path, options_.load_density(path));
  return densities_.at(path);
}

Tensor Interpreter::evaluate_probability(const Expression& call, const Steps& steps) {
  const Source source = evaluate_source(call.operands[0], steps);
  return probability(call.text, source, evaluate(call.operands[1], steps), max_elements_);
}

}  // namespace pushforward::syntax
