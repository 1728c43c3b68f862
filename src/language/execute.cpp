// The Interpreter's simple statements.
#include <fmt/core.h>

#include <algorithm>

#include "language/advice.hpp"
#include "language/interpreter.hpp"

namespace pushforward::syntax {
namespace {

bool runs_any(const Statement& statement, const Leaves* only) {
  if (only == nullptr) return statement.first_leaf < statement.end_leaf;
  const auto first = std::lower_bound(only->begin(), only->end(), statement.first_leaf);
  return first != only->end() && *first < statement.end_leaf;
}

std::string describe_absence(const std::string& name, const Data& data) {
  constexpr std::size_t kMostNamesShown = 20;
  std::vector<std::string> names;
  std::string shown;
  for (const auto& [other, values] : data) {
    names.push_back(other);
    if (names.size() <= kMostNamesShown) shown += (shown.empty() ? "" : ", ") + other;
  }
  if (names.size() > kMostNamesShown) shown += ", ...";
  return fmt::format("{} is listed under `data`, but the data lacks it ({}){}", name,
                     names.empty() ? "there is no data" : "it has " + shown,
                     advice_on_spelling(name, names));
}

bool may_choose_kernel(const Expression& source) {
  if (source.kind != Expression::Kind::kChoice) return source.kind == Expression::Kind::kFunction;
  return may_choose_kernel(source.operands[1]) || may_choose_kernel(source.operands[2]);
}

}  // namespace

void Interpreter::execute(const Block& block, Steps& steps, const Leaves* only) {
  for (const Statement& statement : block) {
    if (!runs_any(statement, only)) continue;
    if (depth_ == 0) {
      top_level_offset_ = statement.span.offset;
      declare_globals(statement);
    }
    check_statements(1, statement.span);
    ++statements_run_;
    at(statement.span, [&] { execute_one(statement, steps, only); });
  }
}

void Interpreter::execute_one(const Statement& statement, Steps& steps, const Leaves* only) {
  switch (statement.kind) {
    using enum Statement::Kind;
    case kData:
      return declare_data(statement, steps);
    case kParameter:
      return declare_parameter(statement, steps);
    case kDraw:
      check_effects_allowed(statement.span);
      return draw(statement, statement.value, steps);
    case kAssign: {
      const std::size_t kernel_sites = builder_.site_count();
      return assign(statement, evaluate(statement.value, steps), steps, kernel_sites);
    }
    case kFactor: {
      check_effects_allowed(statement.span);
      const Tensor terms = evaluate(statement.value, steps);
      check_size(terms.shape(), steps.count(), max_elements_);
      return builder_.add_factor({broadcast_to(terms, terms.shape(), steps.count()),
                                  statement_number(statement.span), unit_.place(statement.span)});
    }
    case kLoop:
      return run_loop(statement, steps, only);
    case kBranch:
      return run_branch(statement, steps, only);
  }
}

// Before a statement of the model runs, so that going back within it takes no quantity away.
void Interpreter::declare_globals(const Statement& statement) {
  for (const Statement& inner : statement.body) declare_globals(inner);
  for (const Statement& inner : statement.otherwise) declare_globals(inner);
  if (statement.kind != Statement::Kind::kDraw && statement.kind != Statement::Kind::kAssign)
    return;
  const Expression& name = statement.target.base();
  if (unit_.variables[name.slot].is_array() && !globals_[name.slot].quantity) {
    globals_[name.slot].quantity =
        builder_.declare({.name = name.text, .place = unit_.place(statement.span)});
  }
}

void Interpreter::declare_data(const Statement& statement, Steps& steps) {
  const Expression& name = statement.target.base();
  Global& global = globals_[name.slot];
  Quantity quantity{.name = name.text, .listed = true, .place = unit_.place(name.span)};
  if (const auto found = data_.find(name.text); found != data_.end()) {
    quantity.given = found->second;
    global.given = found->second;
    global.has_missing = first_nan(found->second).has_value();
  } else if (!unit_.variables[name.slot].defined || !options_.observations_optional) {
    throw Mistake(name.span, describe_absence(name.text, data_));
  }
  global.quantity = builder_.declare(std::move(quantity));
  if (statement.target.kind == Expression::Kind::kIndex) {
    builder_.settle_shape(*global.quantity, declared_shape(statement.target, steps),
                          unit_.place(statement.span));
  }
}

void Interpreter::declare_parameter(const Statement& statement, Steps& steps) {
  const Expression& name = statement.target.base();
  const Source source = flat(evaluate_plain(statement.value.operands[0], steps, "a bound"),
                             evaluate_plain(statement.value.operands[1], steps, "a bound"));
  const bool shaped = statement.target.kind == Expression::Kind::kIndex;
  const Shape shape = shaped ? declared_shape(statement.target, steps) : source.shape();
  check_size(shape, 1, max_elements_);

  const Place place = unit_.place(statement.span);
  Quantity quantity{.name = name.text, .role = Quantity::Role::kParameter, .place = place};
  if (const auto found = data_.find(name.text); found != data_.end()) {
    const Array& given = found->second;
    if (given.shape() == shape || (given.size() == 1 && element_count(shape) == 1)) {
      quantity.given = given.view(shape);
    } else if (options_.observations_optional) {
      throw Mistake(statement.span,
                    fmt::format("the param {} has shape {}, but the data gives it shape {}",
                                name.text, describe(shape), describe(given.shape())));
    }
  }
  const std::size_t number = builder_.declare(std::move(quantity));
  globals_[name.slot].quantity = number;
  builder_.settle_shape(number, shape, place);
  builder_.draw({number}, source, statement_number(statement.span), place);
}

Shape Interpreter::declared_shape(const Expression& target, Steps& steps) {
  std::vector<Tensor> lengths;
  for (const Expression& length : std::span(target.operands).subspan(1)) {
    if (length.absent() || length.kind == Expression::Kind::kRange) {
      throw Mistake(target.span, "a shape is written with its lengths, as in W[N, K]");
    }
    lengths.push_back(evaluate_integer(length, steps, "a length"));
  }
  return BuiltinArguments{lengths, max_elements_}.shape();
}

void Interpreter::assign(const Statement& statement, const Tensor& value, Steps& steps,
                         std::size_t kernel_sites) {
  if (!unit_.variables[statement.target.base().slot].is_array()) {
    return bind_local(statement.target, value, steps);
  }
  builder_.assign(target_of(statement.target, steps), value, unit_.place(statement.span),
                  kernel_sites);
}

void Interpreter::draw(const Statement& statement, const Expression& source, Steps& steps) {
  if (source.kind == Expression::Kind::kFunction) return draw_from_kernel(statement, source, steps);
  if (source.kind == Expression::Kind::kChoice) {
    const bool kernel = may_choose_kernel(source);
    const Tensor condition =
        kernel ? evaluate_known(source.operands[0], steps, "the choice of a kernel")
               : evaluate_plain(source.operands[0], steps, "a condition");
    if (kernel || (condition.is_constant() && condition.rank() == 0)) {
      return fork(condition, steps, [&](std::size_t branch, Steps& part) {
        draw(statement, source.operands[1 + branch], part);
      });
    }
  }
  const Source evaluated = evaluate_source(source, steps);
  const Place place = unit_.place(&source == &statement.value ? statement.span : source.span);
  const Variable& variable = unit_.variables[statement.target.base().slot];
  if (variable.is_array()) {
    return builder_.draw(target_of(statement.target, steps), evaluated,
                         statement_number(source.span), place);
  }
  const std::string& name = variable.name == kResult ? activation_.function->name : variable.name;
  StoryBuilder::Target target{builder_.declare({.name = name, .hidden = true, .place = place})};
  if (steps.count() > 1) {
    target.subscripts = {per_step(all_steps(steps.count()))};
    target.repeats = steps.count();
  }
  builder_.draw(target, evaluated, statement_number(source.span), place);
  bind_local(statement.target, builder_.read(target.quantity, target.subscripts, place), steps);
}

// A target with more axes than the kernel's result takes an independent call for each, as it takes
// an independent draw from a distribution.
void Interpreter::draw_from_kernel(const Statement& statement, const Expression& kernel,
                                   Steps& steps) {
  const std::size_t kernel_sites = builder_.site_count();
  if (!unit_.variables[statement.target.base().slot].is_array()) {
    return assign(statement, evaluate(kernel, steps), steps, kernel_sites);
  }
  const StoryBuilder::Target target = target_of(statement.target, steps);
  const Place place = unit_.place(statement.span);
  const StoryBuilder::Mark start = builder_.mark();
  Tensor value = evaluate(kernel, steps);
  const Shape shape = builder_.fit(target, value.shape(), place);
  if (element_count(shape) > value.size()) {
    if (!std::equal(value.shape().rbegin(), value.shape().rend(), shape.rbegin())) {
      throw Mistake(kernel.span,
                    fmt::format("{} gives shape {}, which does not fill shape {}", kernel.text,
                                describe(value.shape()), describe(shape)));
    }
    const std::size_t copies = element_count(shape) / value.size();
    Positions owners = all_steps(steps.count() * copies);
    for (auto& owner : owners) owner /= copies;
    const Steps each(steps, std::move(owners));
    builder_.rewind(start);
    value = evaluate(kernel, each);
    value = Tensor(broadcast_to(value, value.shape(), each.count()).flat(), shape, steps.count());
  }
  builder_.assign(target, value, place, kernel_sites);
}

void Interpreter::bind_local(const Expression& name, Tensor value, Steps& steps) const {
  if (steps.find(name.slot)) {
    throw Mistake(name.span,
                  fmt::format("{} is defined twice: first at {}. Each name is defined once",
                              name.text, unit_.place(unit_.variables[name.slot].span).brief()));
  }
  steps.bind(name.slot, std::move(value));
}

StoryBuilder::Target Interpreter::target_of(const Expression& target, Steps& steps) {
  StoryBuilder::Target located = locate(target, steps, true);
  located.repeats = steps.count();
  return located;
}

}  // namespace pushforward::syntax
