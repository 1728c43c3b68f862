#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>

#include "model/conditioning.hpp"
#include "model/fit_input.hpp"
#include "model/lowering.hpp"
#include "model/sites.hpp"
#include "model/variables.hpp"
#include "pushforward/model/simulate.hpp"

namespace pushforward {
namespace {

/// The log densities of one quantity's observations.
struct Pointwise {
  std::vector<Expr> terms;
  /// For each term, where its draw starts in the quantity.
  Positions starts;
  std::vector<Shape> events;
};

/// The value of a latent part in the fit.
Tensor fitted_value(const StoryPlan& plan, const Part& part, const Reported& reported,
                    const FitInput& input) {
  const Shape& shape = input.fit().variable(reported.variable.name).shape;
  if (shape != reported.variable.shape) {
    throw InputError(fmt::format("{} has shape {} in the fit, but {} with this data",
                                 reported.variable.name, describe(shape),
                                 describe(reported.variable.shape)));
  }
  const Shape& event = plan.site(part).distribution.event;
  const Positions& held = reported.positions;
  Positions sources(part.count * element_count(event));
  for (std::size_t i = 0; i < sources.size(); ++i) {
    sources[i] = plan.position(part, i);
    if (held.empty()) continue;
    sources[i] = std::lower_bound(held.begin(), held.end() - 1, sources[i]) - held.begin();
  }
  const Tensor value(gather(input.variable(reported.variable.name), sources), event, part.count);
  return part.given ? select(equal(part.given, part.given), part.given, value) : value;
}

void add_observations(const StoryPlan& plan, const Group& group, Binding& binding,
                      Pointwise& pointwise) {
  const Distribution distribution = binding.distribution(group);
  Expr terms = log_density_of(distribution, binding.value(group));
  const Expr jacobian = plan.first(group).solution ? binding.solved_log_jacobian(group) : Expr();
  if (jacobian) terms = terms + sum(Tensor(jacobian, distribution.event, group.count)).flat();
  pointwise.terms.push_back(terms);
  pointwise.events.push_back(distribution.event);

  const std::size_t size = element_count(distribution.event);
  for (const std::size_t index : group.parts) {
    const Part& part = plan.parts[index];
    for (std::size_t i = 0; i < part.count * size; i += size) {
      pointwise.starts.push_back(part.solution ? part.solution->positions[i]
                                               : plan.position(part, i));
    }
  }
}

/// The quantity's shape without the last axes, if those are the axes of each draw.
Shape pointwise_shape(const Shape& full, const Pointwise& pointwise) {
  const Shape& event = pointwise.events[0];
  const auto is_alike = [&](const Shape& other) { return other == event; };
  const auto is_aligned = [&](std::size_t start) { return start % element_count(event) == 0; };
  const bool trailing = event.size() <= full.size() &&
                        std::equal(event.rbegin(), event.rend(), full.rbegin()) &&
                        std::all_of(pointwise.events.begin(), pointwise.events.end(), is_alike) &&
                        std::all_of(pointwise.starts.begin(), pointwise.starts.end(), is_aligned);
  return trailing ? Shape(full.begin(), full.end() - event.size()) : full;
}

Expr in_position(Pointwise pointwise, std::size_t size, std::size_t elements_per_term) {
  Positions sources(size, pointwise.starts.size());
  for (std::size_t i = 0; i < pointwise.starts.size(); ++i) {
    sources[pointwise.starts[i] / elements_per_term] = i;
  }
  pointwise.terms.emplace_back(std::numeric_limits<double>::quiet_NaN());
  return gather(concatenate(pointwise.terms), std::move(sources));
}

}  // namespace

Draws log_likelihood(const Story& story, const Draws& fit) {
  const StoryPlan plan = condition(story);
  const FitInput input(fit);
  std::map<std::size_t, Reported> reported;
  for (Reported& entry : reported_variables(plan)) reported[entry.quantity] = std::move(entry);
  Binding binding(plan, [&](std::size_t index, Binding&) {
    const Part& part = plan.parts[index];
    if (part.treatment == Treatment::kDrawn)
      return Tensor(std::numeric_limits<double>::quiet_NaN());
    return fitted_value(plan, part, reported.at(plan.site(part).quantity), input);
  });

  std::map<std::size_t, Pointwise> by_quantity;
  for (const Group& group : plan.groups) {
    const Part& first = plan.first(group);
    if (first.treatment != Treatment::kGiven && !first.solution) continue;
    const std::size_t quantity =
        first.solution ? first.solution->quantity : plan.site(first).quantity;
    add_observations(plan, group, binding, by_quantity[quantity]);
  }
  std::vector<Variable> variables;
  std::vector<Expr> columns;
  for (auto& [index, pointwise] : by_quantity) {
    const Quantity& quantity = plan.story.quantities[index];
    variables.push_back({.name = quantity.name,
                         .shape = pointwise_shape(quantity.value.shape(), pointwise),
                         .derived = true});
    const std::size_t size = element_count(variables.back().shape);
    columns.push_back(in_position(std::move(pointwise), size, quantity.value.size() / size));
  }
  return input.tabulate(input.compile(std::vector{concatenate(columns)}), std::move(variables), {});
}

}  // namespace pushforward
