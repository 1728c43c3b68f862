#include "language/call_resolver.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "language/advice.hpp"
#include "language/builtins.hpp"
#include "language/expression_parser.hpp"

namespace pushforward::syntax {
namespace {

std::string_view without_mark(std::string_view parameter) {
  return parameter.substr(0, parameter.find('?'));
}

[[noreturn]] void refuse_arguments(const Expression& call, Span span, const std::string& cause,
                                   const std::vector<std::string_view>& parameters) {
  std::string usage;
  for (const auto parameter : parameters) {
    if (parameter.starts_with("_?")) continue;
    usage += fmt::format("{}{}", usage.empty() ? "" : ", ", without_mark(parameter));
  }
  throw Mistake(span, fmt::format("{}: it is {}({})", cause, call.text, usage));
}

/// `parameters` are written as those of a Builtin.
void arrange(Expression& call, const std::vector<std::string_view>& parameters) {
  const bool variadic = !parameters.empty() && parameters.back() == "...";
  const auto named_end = parameters.end() - (variadic ? 1 : 0);
  std::vector<Expression> ordered(named_end - parameters.begin());
  std::size_t next = 0;
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    const std::string& label = call.labels[i];
    const Span span = call.operands[i].span;
    std::size_t position = next;
    if (label.empty()) {
      if (next++ >= ordered.size() && !variadic) {
        refuse_arguments(call, span, call.text + " has too many arguments", parameters);
      }
      ordered.resize(std::max(ordered.size(), next));
    } else {
      const auto found = std::find_if(parameters.begin(), named_end,
                                      [&](auto name) { return without_mark(name) == label; });
      if (found == named_end) {
        refuse_arguments(call, span, call.text + " has no argument named " + label, parameters);
      }
      position = found - parameters.begin();
    }
    if (!ordered[position].absent()) {
      refuse_arguments(call, span, call.text + " is given this argument twice", parameters);
    }
    ordered[position] = std::move(call.operands[i]);
  }
  for (auto name = parameters.begin(); name != named_end; ++name) {
    if (name->ends_with('?') || !ordered[name - parameters.begin()].absent()) continue;
    refuse_arguments(call, call.span, fmt::format("{} lacks its argument {}", call.text, *name),
                     parameters);
  }
  call.operands = std::move(ordered);
  call.labels.clear();
}

/// A family's arguments go by their names in prose, with `_` for a space, or by the usual letters.
void arrange_for_family(Expression& call) {
  static constexpr std::pair<std::string_view, std::string_view> kLetters[] = {
      {"mu", "location"},           {"mu", "mean"},
      {"loc", "location"},          {"sigma", "scale"},
      {"nu", "degrees_of_freedom"}, {"df", "degrees_of_freedom"},
      {"lambda", "rate"},           {"p", "probability"},
      {"p", "probabilities"},       {"n", "number_of_trials"},
      {"lower", "lower_bound"},     {"upper", "upper_bound"}};
  std::vector<std::string> names;
  try {
    for (const auto& parameter : find_family(call.text, call.operands.size())->parameters()) {
      std::string& name = names.emplace_back(parameter.name);
      std::replace(name.begin(), name.end(), ' ', '_');
    }
  } catch (const InputError& error) {
    throw Mistake(call.span, error.what());
  }
  for (const auto& [letter, name] : kLetters) {
    if (std::count(names.begin(), names.end(), name) == 0) continue;
    std::replace(call.labels.begin(), call.labels.end(), letter, name);
  }
  arrange(call, {names.begin(), names.end()});
}

Span name_span(const Expression& call) { return {call.span.offset, call.text.size()}; }

}  // namespace

bool wraps_distribution(std::string_view name) {
  return name == "truncated" || name == "censored" || name == "ordered";
}

CallResolver::CallResolver(const Unit& unit) : unit_(unit), distributions_(family_names()) {
  distributions_.insert(distributions_.end(), {"truncated", "censored", "ordered", "density"});
  for (const Function& function : unit.functions) {
    const auto [entry, fresh] = functions_.try_emplace(function.name, functions_.size());
    if (fresh) continue;
    throw Mistake(function.span,
                  fmt::format("the function {} is defined twice: first at {}", function.name,
                              unit.place(unit.functions[entry->second].span).brief()));
  }
}

bool CallResolver::is_distribution(const Expression& expression) const {
  if (expression.kind == Expression::Kind::kChoice) {
    return is_distribution(expression.operands[1]) || is_distribution(expression.operands[2]);
  }
  return expression.kind == Expression::Kind::kCall && !functions_.contains(expression.text) &&
         std::count(distributions_.begin(), distributions_.end(), expression.text) > 0;
}

bool CallResolver::is_callable(const std::string& name) const {
  return functions_.contains(name) || find_builtin(name) != nullptr;
}

void CallResolver::resolve_value(Expression& call) const {
  if (resolve_function(call)) return;
  if (const Builtin* builtin = find_builtin(call.text)) {
    call.kind = Expression::Kind::kBuiltin;
    call.builtins = {builtin};
    return arrange(call, split_words(builtin->parameters));
  }
  if (call.text == "ode" || call.text == "ode_rk45") return resolve_ode(call);
  if (resolve_probability(call)) return;
  if (is_distribution(call)) {
    throw Mistake(name_span(call),
                  fmt::format("{0} is a distribution, not a value. Draw from it with `x ~ {0}(...)`"
                              ", then use x{1}",
                              call.text, advice_on_call(call.text)));
  }
  std::string advice = advice_on_call(call.text);
  if (advice.empty()) advice = advice_on_spelling(call.text, with_functions(builtin_names()));
  throw Mistake(name_span(call), fmt::format("unknown function {}{}", call.text, advice));
}

void CallResolver::resolve_source(Expression& call) const {
  if (call.kind == Expression::Kind::kCall && resolve_function(call)) return;
  if (is_distribution(call) && call.kind == Expression::Kind::kCall) {
    call.kind = Expression::Kind::kDistribution;
    if (wraps_distribution(call.text)) return arrange(call, {"m", "lower?", "upper?"});
    if (call.text != "density") return arrange_for_family(call);
    arrange(call, {"file"});
    if (call.operands[0].kind == Expression::Kind::kString) return;
    throw Mistake(call.span, "density takes the name of a file: density(\"prior.density\")");
  }
  if (call.kind != Expression::Kind::kCall || find_builtin(call.text) != nullptr) {
    throw Mistake(
        call.span,
        std::string("expected a distribution, such as normal(0, 1). A value is defined with `=`") +
            (call.kind == Expression::Kind::kNumber
                 ? "; in a choice, a fixed count n is discrete_range(n, n)"
                 : ""));
  }
  std::string advice = advice_on_call(call.text);
  if (advice.empty()) advice = advice_on_spelling(call.text, with_functions(distributions_));
  throw Mistake(name_span(call), fmt::format("unknown distribution {}{}", call.text, advice));
}

bool CallResolver::resolve_function(Expression& call) const {
  const auto found = functions_.find(call.text);
  if (found == functions_.end()) return false;
  call.kind = Expression::Kind::kFunction;
  call.slot = found->second;
  std::vector<std::string_view> names;
  for (const Expression& name : unit_.functions[call.slot].parameters) names.push_back(name.text);
  arrange(call, names);
  return true;
}

// normal_lpdf(x | mu, sigma) becomes what log_density(normal(mu, sigma), x) does.
bool CallResolver::resolve_probability(Expression& call) const {
  constexpr std::pair<std::string_view, std::string_view> kForms[] = {
      {"log_density", "lpdf"}, {"log_cdf", "lcdf"}, {"log_ccdf", "lccdf"}, {"cdf", "cdf"},
      {"_lpdf", "lpdf"},       {"_lpmf", "lpdf"},   {"_lupdf", "lpdf"},    {"_lupmf", "lpdf"},
      {"_lcdf", "lcdf"},       {"_lccdf", "lccdf"}, {"_cdf", "cdf"}};
  for (const auto& [written, meant] : kForms) {
    if (call.text == written) {
      arrange(call, {"m", "x"});
    } else if (written[0] == '_' && call.text.ends_with(written) && !call.operands.empty()) {
      Expression value = std::move(call.operands[0]);
      call.operands.erase(call.operands.begin());
      call.labels.erase(call.labels.begin());
      call.text.resize(call.text.size() - written.size());
      const Span span = call.span;
      call = compose_call("", span, operands_of(std::move(call), std::move(value)));
    } else {
      continue;
    }
    call.kind = Expression::Kind::kProbability;
    call.text = meant;
    return true;
  }
  return false;
}

void CallResolver::resolve_ode(Expression& call) const {
  // The options are taken by name alone, so that further arguments may follow the times.
  Expression options = compose_call(call.text, call.span, {});
  Expression rest = options;
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    const std::string& label = call.labels[i];
    Expression& part = label == "rtol" || label == "atol" || label == "max_steps" ? options : rest;
    part.operands.push_back(std::move(call.operands[i]));
    part.labels.push_back(label);
  }
  arrange(options, {"rtol?", "atol?", "max_steps?"});
  arrange(rest, {"f", "z0", "t0", "times", "..."});

  const Expression& name = rest.operands[0];
  const auto found = functions_.find(name.text);
  if (name.kind != Expression::Kind::kName || found == functions_.end()) {
    throw Mistake(name.span, "ode takes first the name of a function that `fn` defines" +
                                 advice_on_spelling(name.text, with_functions({})));
  }
  const std::size_t passed = rest.operands.size() - 2;
  const std::size_t taken = unit_.functions[found->second].parameters.size();
  if (passed != taken) {
    throw Mistake(name.span, fmt::format("ode calls {0}(t, z, args...) with {1} arguments here, "
                                         "but {0} takes {2}",
                                         name.text, passed, taken));
  }
  call.kind = Expression::Kind::kOde;
  call.slot = found->second;
  call.operands = std::move(rest.operands);
  call.operands.erase(call.operands.begin());
  call.operands.insert(call.operands.begin() + 3, options.operands.begin(), options.operands.end());
}

std::vector<std::string> CallResolver::with_functions(std::vector<std::string> names) const {
  for (const Function& function : unit_.functions) names.insert(names.begin(), function.name);
  return names;
}

}  // namespace pushforward::syntax
