// Decides which values a prediction takes from the fit. docs/models.md states the rules.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "graph/dependence.hpp"
#include "model/forward.hpp"
#include "model/row_probe.hpp"
#include "model/sites.hpp"
#include "numerics/text.hpp"
#include "pushforward/model/simulate.hpp"
#include "pushforward/numerics/threads.hpp"

namespace pushforward {
namespace {

using Names = std::set<std::string, std::less<>>;

bool is_among(const std::vector<std::string>& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

/// What the fit's data observes, directly or through a map.
Names observed_names(const Story& fitted) {
  Names names;
  for (const Quantity& quantity : fitted.quantities) {
    if (is_observed(quantity)) names.insert(quantity.name);
  }
  for (const Solution& solution : invert_observed_maps(fitted).solutions) {
    names.insert(fitted.quantities[fitted.sites[solution.site].quantity].name);
  }
  return names;
}

/// Throws unless each of `names` is a random variable or a `param`, observed or not as wanted.
void check_names(const std::vector<std::string>& names, const Story& fitted, bool observed) {
  std::vector<std::string> allowed;
  for (const Quantity& quantity : fitted.quantities) {
    if (quantity.role == Quantity::Role::kRandom && is_observed(quantity) == observed) {
      allowed.push_back(quantity.name);
    }
  }
  for (const std::string& name : names) {
    if (is_among(allowed, name)) continue;
    throw InputError(
        fmt::format("{} cannot be {}: it is not {} variable with a `~`{}", in_quotes(name),
                    observed ? "held at given values" : "drawn afresh",
                    observed ? "an observed" : "a latent", did_you_mean(name, allowed)));
  }
}

Data merged_inputs(const Data& fitted, const Names& observed, const PredictOptions& options) {
  Data inputs = options.new_data.value_or(fitted);
  for (const auto& [name, values] : fitted) {
    if (!observed.contains(name) || is_among(options.keep, name)) inputs.try_emplace(name, values);
  }
  return inputs;
}

/// An input whose new rows are not the fitted ones, extended or cut short.
struct Replaced {
  std::string name;
  std::size_t rows_before;
  std::size_t rows_now;
};

std::vector<Replaced> replaced_inputs(const Story& story, const Data& fitted) {
  std::vector<Replaced> replaced;
  for (const Quantity& quantity : story.quantities) {
    const auto before = fitted.find(quantity.name);
    if (quantity.role != Quantity::Role::kData || !quantity.given || before == fitted.end())
      continue;
    const Array& a = before->second;
    const Array& b = *quantity.given;
    if (a.shape().empty() || b.shape().empty()) continue;
    const auto same = [](double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); };
    const auto shared = a.values().first(std::min(a.size(), b.size()));
    if (std::equal(shared.begin(), shared.end(), b.values().begin(), same)) continue;
    replaced.push_back({quantity.name, a.shape()[0], b.shape()[0]});
  }
  return replaced;
}

/// For each element of an array of shape `now`, the one with the same subscripts in `before`.
Positions overlap(const Shape& before, const Shape& now) {
  Positions sources(element_count(now));
  for (std::size_t position = 0; position < sources.size(); ++position) {
    std::size_t source = 0;
    std::size_t stride = 1;
    bool inside = true;
    for (std::size_t axis = now.size(), rest = position; axis-- > 0; rest /= now[axis]) {
      inside = inside && rest % now[axis] < before[axis];
      source += rest % now[axis] * stride;
      stride *= before[axis];
    }
    sources[position] = inside ? source : Supply::kNone;
  }
  return sources;
}

class Supplier {
 public:
  Supplier(const FitInput& input, const PredictOptions& options, Names observed,
           std::vector<Replaced> replaced, RowProbe probe)
      : input_(input),
        options_(options),
        observed_(std::move(observed)),
        replaced_(std::move(replaced)),
        probe_(std::move(probe)) {}

  Supply operator()(const Quantity& quantity) {
    if (quantity.role == Quantity::Role::kData || is_among(options_.fresh, quantity.name))
      return {};
    if (is_among(options_.keep, quantity.name)) return kept(quantity);
    if (observed_.contains(quantity.name)) return {};
    if (input_.fit().contains(quantity.name)) return from_fit(quantity);
    if (quantity.role == Quantity::Role::kDerived || quantity.hidden) return {};
    throw InputError(
        fmt::format("the fit has no draws of {}, which a prediction needs", quantity.name));
  }

  std::vector<std::string> take_notes() { return std::move(notes_); }

 private:
  /// On the fitted data, the missing elements are those that the fit imputed.
  Supply kept(const Quantity& quantity) const {
    Supply supply = supply_from_data(quantity);
    if (options_.new_data) return supply;
    const bool whole = input_.fit().contains(quantity.name);
    const std::string name = whole ? quantity.name : quantity.name + "_missing";
    if (!input_.fit().contains(name)) return supply;
    std::size_t missing = 0;
    for (std::size_t i = 0; i < supply.sources.size(); ++i) {
      if (supply.sources[i] != Supply::kNone) continue;
      supply.sources[i] = supply.sources.size() + (whole ? i : missing++);
    }
    supply.values = concatenate(std::vector{supply.values, input_.variable(name)});
    return supply;
  }

  /// The input that has as many rows as an axis of a variable, both before and now.
  const Replaced* input_as_long(const Shape& before, const Shape& now) const {
    for (const Replaced& input : replaced_) {
      for (std::size_t axis = 0; axis < now.size(); ++axis) {
        const bool changed = before[axis] != now[axis];
        if (before[axis] != input.rows_before || now[axis] != input.rows_now) continue;
        if (changed || before == now) return &input;
      }
    }
    return nullptr;
  }

  bool follows_rows(const Quantity& quantity, const Replaced& input) {
    const RowProbe::Answer answer = probe_(quantity, input.rows_now);
    if (answer != RowProbe::Answer::kUnknown) return answer == RowProbe::Answer::kFollows;
    if (quantity.role == Quantity::Role::kDerived) return false;  // It is computed again anyway.
    throw ModelError(
        quantity.place,
        fmt::format(
            "cannot tell whether {0} belongs to the rows of {1}, which are new, or only has "
            "as many elements. To draw it afresh, name it in `fresh`; to take it from the "
            "fit, put the fitted rows of {1} ahead of the new ones",
            quantity.name, input.name));
  }

  Supply from_fit(const Quantity& quantity) {
    const std::string& name = quantity.name;
    const Shape& before = input_.fit().variable(name).shape;
    const Shape& now = quantity.value.shape();
    if (before.size() != now.size()) {
      throw ModelError(quantity.place, fmt::format("{} has shape {} in the fit, but {} now", name,
                                                   describe(before), describe(now)));
    }
    const Replaced* rows = input_as_long(before, now);
    const auto note = [&](const std::string& text) {
      if (quantity.role != Quantity::Role::kDerived) notes_.push_back(name + text);
    };
    if (rows != nullptr && before != now && follows_rows(quantity, *rows)) {
      note(fmt::format(" is drawn afresh: it follows the rows of {}, which are new", rows->name));
      return {};
    }
    if (rows != nullptr && before == now) {
      note(
          fmt::format(" is taken from the fit. If it belongs to the rows of {}, and those are new "
                      "units, name it as fresh",
                      rows->name));
    } else if (before != now) {
      note(
          fmt::format(" has shape {} in the fit, and {} now: the elements that the fit has are "
                      "taken from it, and any others are drawn",
                      describe(before), describe(now)));
    }
    return {input_.variable(name), overlap(before, now)};
  }

  const FitInput& input_;
  const PredictOptions& options_;
  Names observed_;
  std::vector<Replaced> replaced_;
  RowProbe probe_;
  std::vector<std::string> notes_;
};

/// A factor is part of the fit, but says nothing on how to draw what it depends on.
void refuse_draws_under_factors(const StoryPlan& plan) {
  if (plan.story.factors.empty()) return;
  NodeMemo<char> is_drawn([](const Node&, std::span<const char> arguments) {
    return static_cast<char>(std::count(arguments.begin(), arguments.end(), 1) > 0);
  });
  for (const Part& part : plan.parts) {
    if (part.treatment == Treatment::kDrawn) is_drawn.assume(plan.site(part).placeholder.flat(), 1);
  }
  for (const Factor& factor : plan.story.factors) {
    if (is_drawn(factor.terms.flat()) == 0) continue;
    throw ModelError(
        factor.place,
        "a prediction cannot draw the variables of a `factor`, since a factor does not "
        "say how to draw");
  }
}

/// A kept value is evidence about the draws that it depends on, which a run forwards would ignore.
void refuse_draws_under_kept(const StoryPlan& plan, const std::vector<std::string>& keep) {
  if (keep.empty()) return;
  std::size_t total = 0;
  for (const Site& site : plan.story.sites)
    total += site.placeholder.size() * site.distribution.count;
  const Expr drawn = Expr::input(total);
  std::size_t used = 0;
  Binding binding(plan, [&](std::size_t index, Binding&) {
    const Part& part = plan.parts[index];
    const Site& site = plan.site(part);
    const Shape shape =
        part.given ? Shape{site.placeholder.size() - part.given.size()} : site.distribution.event;
    const std::size_t size = element_count(shape) * part.count;
    const Tensor rest(slice(drawn, used, size), shape, part.count);
    used += size;
    return part.given ? concatenate(std::vector{part.given, rest}) : rest;
  });
  std::vector<Expr> arguments;
  std::vector<const Part*> owners;
  for (const Part& part : plan.parts) {
    if (!part.given || !is_among(keep, plan.quantity(part).name)) continue;
    const Distribution distribution = binding.distribution(part);
    for (const Tensor& argument : distribution.arguments) {
      if (!argument) continue;
      arguments.push_back(argument.flat());
      owners.push_back(&part);
    }
  }
  const auto scopes = find_scopes(arguments, drawn);
  const auto reaches_a_draw = [](const Scope& scope) { return scope.size() > 0; };
  for (std::size_t i = 0; i < scopes.size(); ++i) {
    if (std::none_of(scopes[i].begin(), scopes[i].end(), reaches_a_draw)) continue;
    throw ModelError(
        plan.site(*owners[i]).place,
        fmt::format("a given value of {} depends on a value that the prediction draws, and so "
                    "is evidence about it. A prediction only runs forwards: use `sample` on these "
                    "data, which conditions on all of them",
                    plan.quantity(*owners[i]).name));
  }
}

Prediction predict_on_threads(const Storyteller& model, const Data& data, const Draws& fit,
                              const PredictOptions& options) {
  const Story fitted = pool_local_variables(model(data));
  check_names(options.fresh, fitted, false);
  check_names(options.keep, fitted, true);
  const Names observed = observed_names(fitted);
  const Data inputs = merged_inputs(data, observed, options);
  Story story = options.new_data ? pool_local_variables(model(inputs)) : fitted;
  std::vector<Replaced> replaced = replaced_inputs(story, data);
  Names moving = observed;
  for (const Replaced& changed : replaced) moving.insert(changed.name);

  const FitInput input(fit, options.monitor);
  Supplier supplier(input, options, observed, std::move(replaced),
                    RowProbe(model, inputs, std::move(moving)));
  std::vector<Supply> supplies;
  supplies.reserve(story.quantities.size());
  for (const Quantity& quantity : story.quantities) supplies.push_back(supplier(quantity));
  const StoryPlan plan = plan_forwards(std::move(story), supplies);
  refuse_draws_under_factors(plan);
  refuse_draws_under_kept(plan, options.keep);

  const auto is_wanted = [&](const Quantity& quantity) {
    if (is_among(options.keep, quantity.name)) return true;
    return quantity.role == Quantity::Role::kDerived && !quantity.value.is_constant() &&
           (options.new_data || !fit.contains(quantity.name));
  };
  return {run_forwards(plan, input, options.seed, is_wanted), supplier.take_notes()};
}

}  // namespace

Prediction predict(const Storyteller& model, const Data& data, const Draws& fit,
                   const PredictOptions& options) {
  if (fit.chains() * fit.length() == 0) throw InputError("the fit has no draws to predict from");
  Prediction prediction;
  with_threads(options.threads,
               [&] { prediction = predict_on_threads(model, data, fit, options); });
  return prediction;
}

}  // namespace pushforward
