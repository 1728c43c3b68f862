// The Interpreter's names and subscripts.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "language/interpreter.hpp"
#include "pushforward/graph/node.hpp"

namespace pushforward::syntax {
namespace {

/// A constant subscript, counted from 0.
Tensor zero_based(const Unit& unit, const Expression& subscript, const Tensor& value) {
  const auto numbers = value.flat().constant().values();
  std::vector<double> shifted(numbers.size());
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    shifted[i] = numbers[i] - 1;
    const bool whole = numbers[i] == std::floor(numbers[i]);
    if (whole && numbers[i] >= 1) continue;
    std::string text = unit.text(subscript.span);
    if (value.rank() > 0 && subscript.kind != Expression::Kind::kName)
      text = fmt::format("({})", text);
    throw Mistake(subscript.span,
                  fmt::format("the index {} is {}, but {}",
                              element_name(text, value.shape(), i % value.size()), numbers[i],
                              whole ? "indices start at 1" : "an index is a whole number"));
  }
  return value.with_flat(Expr(Array(std::move(shifted))));
}

/// value = rest + shift.
std::pair<Expr, double> without_shift(const Expr& value) {
  const Node& node = *value.node();
  if (node.op != Op::kAdd && node.op != Op::kSubtract) return {value, 0};
  const auto is_number = [](const Expr& x) { return x.is_constant() && x.size() == 1; };
  const Expr& a = node.arguments[0];
  const Expr& b = node.arguments[1];
  if (is_number(b)) return {a, node.op == Op::kAdd ? b.constant()[0] : -b.constant()[0]};
  if (is_number(a) && node.op == Op::kAdd) return {b, a.constant()[0]};
  return {value, 0};
}

std::optional<double> fixed_bound(const Tensor& bound) {
  if (!bound || !bound.is_constant() || bound.flat().size() != 1) return {};
  return bound.flat().constant()[0];
}

}  // namespace

Tensor Interpreter::read(const Expression& reference, const Steps& steps) {
  const Expression& name = reference.base();
  if (name.kind != Expression::Kind::kName) {
    return read_value(reference, evaluate(name, steps), {}, steps);
  }
  const Variable& variable = unit_.variables[name.slot];
  if (globals_[name.slot].given && (!variable.defined || reading_ != Reading::kModelled)) {
    return read_given(reference, steps);
  }
  if (variable.is_array()) return read_array(reference, steps);
  const auto local = steps.find(name.slot);
  if (!local || !local->value) {
    throw Mistake(name.span, name.text + " is used before it is defined: its `if` did not run");
  }
  return read_value(reference, local->value, local->row, steps);
}

// With a `row`, the array has a first axis that the text does not see.
Tensor Interpreter::read_value(const Expression& reference, const Tensor& array, const Tensor& row,
                               const Steps& steps) {
  if (reference.kind == Expression::Kind::kName && !row) return array;
  const std::size_t unseen = row ? 1 : 0;
  Subscripts subscripts = subscripts_of(reference, steps, false, [&](std::size_t axis) {
    // Too many subscripts are reported below.
    return axis + unseen < array.rank() ? array.shape()[axis + unseen] : std::size_t(-1);
  });
  if (row) subscripts.insert(subscripts.begin(), row);
  return checked_index(unit_.text(reference.base().span), array, std::move(subscripts),
                       max_elements_);
}

Tensor Interpreter::read_given(const Expression& reference, const Steps& steps) {
  const Expression& name = reference.base();
  const Global& global = globals_[name.slot];
  Tensor value = read_value(reference, global.given, {}, steps);
  if (!global.has_missing || reading_ == Reading::kRaw || !value.is_constant()) return value;
  const auto missing = first_nan(value.flat().constant());
  if (!missing) return value;

  const Tensor positions = global.given.with_flat(per_step(all_steps(global.given.size())).flat());
  const double position = read_value(reference, positions, {}, steps).flat().constant()[*missing];
  throw Mistake(
      reference.span,
      fmt::format("{} is missing in the data, but its value is needed here{}",
                  element_name(name.text, global.given.shape(), std::size_t(position)),
                  unit_.variables[name.slot].defined
                      ? ""
                      : fmt::format(". To impute it, give {} a distribution with `~`", name.text)));
}

Tensor Interpreter::read_array(const Expression& reference, const Steps& steps) {
  const std::vector<std::size_t>& loops = unit_.variables[reference.base().slot].loops;
  // Within the loop that defines it, reading ahead is more likely a slip than a Stan habit.
  const bool in_own_loop = std::count(loops.begin(), loops.end(), outermost_loop_) > 0;
  StoryBuilder::Target located = locate(reference, steps, false);
  const bool after_empty_loops =
      !loops.empty() && loops.back() < top_level_offset_ && !builder_.has_shape(located.quantity);
  if (after_empty_loops && located.subscripts.empty() &&
      !builder_.quantity(located.quantity).listed) {
    builder_.settle_shape(located.quantity, {0}, unit_.place(reference.span));
  }
  return builder_.read(
      located.quantity, std::move(located.subscripts), unit_.place(reference.span),
      in_own_loop ? StoryBuilder::Lookahead::kError : StoryBuilder::Lookahead::kRefuseSimulation);
}

StoryBuilder::Target Interpreter::locate(const Expression& reference, const Steps& steps,
                                         bool must_be_known) {
  const Expression& name = reference.base();
  const Variable& variable = unit_.variables[name.slot];
  const bool global = variable.kind == Variable::Kind::kGlobal;
  const auto quantity = global ? globals_[name.slot].quantity : activation_.arrays.at(name.slot);
  if (!quantity) {
    throw Mistake(name.span, fmt::format("{} is used before it is defined, at {}", name.text,
                                         unit_.place(variable.span).brief()));
  }
  const auto call = global ? std::nullopt : steps.find(kCallNumber);
  Subscripts subscripts = subscripts_of(reference, steps, must_be_known, [&](std::size_t axis) {
    return builder_.length(*quantity, axis + (call ? 1 : 0), unit_.place(reference.span));
  });
  if (call) subscripts.insert(subscripts.begin(), call->row ? call->row : call->value);
  return {*quantity, std::move(subscripts)};
}

Subscripts Interpreter::subscripts_of(const Expression& reference, const Steps& steps,
                                      bool must_be_known,
                                      const std::function<std::size_t(std::size_t)>& length) {
  Subscripts subscripts;
  for (std::size_t axis = 0; axis + 1 < reference.operands.size(); ++axis) {
    const Expression& subscript = reference.operands[axis + 1];
    Tensor value;
    if (subscript.kind == Expression::Kind::kRange && subscript.operands[1].absent()) {
      value = evaluate_range(subscript, steps, double(length(axis)));
    } else if (!subscript.absent()) {
      value = must_be_known ? evaluate_known(subscript, steps, "an index on the left")
                            : evaluate(subscript, steps);
    }
    if (value && value.is_constant()) {
      value = zero_based(unit_, subscript, value);
    } else if (value) {
      check_random_subscript(subscript, value, length(axis));
      value = value - 1;
    }
    subscripts.push_back(std::move(value));
  }
  return subscripts;
}

// An index out of range would silently get probability zero, so its support is checked where that
// is plain to see. A condition may guard it, and observations have their own values.
void Interpreter::check_random_subscript(const Expression& subscript, const Tensor& value,
                                         std::size_t length) const {
  if (effects_barred_ == kRandomBranch) return;
  const auto [drawn, shift] = without_shift(value.flat());
  for (const Site* site : builder_.sites_within(drawn)) {
    const Quantity& quantity = builder_.quantity(site->quantity);
    if (quantity.given) continue;
    const Support support = site->distribution.family->support(site->distribution);
    const auto refuse = [&](const std::string& cause) {
      throw Mistake(subscript.span, fmt::format("this index {}, given the distribution of {} at {}",
                                                cause, quantity.name, site->place.brief()));
    };
    if (support.kind != Support::Kind::kInteger && support.kind != Support::Kind::kCounts) {
      refuse("is not a whole number");
    }
    if (const auto lower = fixed_bound(support.lower); lower && *lower + shift < 1) {
      refuse(fmt::format("can be {}, but indices start at 1", *lower + shift));
    }
    const auto upper = fixed_bound(support.upper);
    if (upper && std::isfinite(*upper) && *upper + shift > double(length)) {
      refuse(fmt::format("can be {}, but the axis has length {}", *upper + shift, length));
    }
  }
}

}  // namespace pushforward::syntax
