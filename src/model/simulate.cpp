#include "pushforward/model/simulate.hpp"

#include <fmt/core.h>

#include "model/forward.hpp"
#include "model/sites.hpp"
#include "pushforward/numerics/threads.hpp"

namespace pushforward {

Draws simulate(const Story& story, const SimulateOptions& options) {
  if (options.draws == 0) throw InputError("a simulation needs at least 1 draw");
  refuse_factors(story);
  Story pooled = pool_local_variables(story);
  std::vector<Supply> supplies;
  for (const Quantity& quantity : pooled.quantities) {
    const bool is_parameter = quantity.role == Quantity::Role::kParameter;
    supplies.push_back(is_parameter ? supply_from_data(quantity) : Supply{});
  }
  const Draws no_fit({}, 1, options.draws);
  const auto follows_parameters = [](const Quantity& quantity) {
    return quantity.role == Quantity::Role::kDerived &&
           (quantity.listed || !quantity.value.is_constant());
  };
  Draws draws;
  with_threads(options.threads, [&] {
    const StoryPlan plan = plan_forwards(std::move(pooled), supplies);
    draws = run_forwards(plan, FitInput(no_fit, options.monitor), options.seed, follows_parameters);
  });
  return draws;
}

Data as_data(const Draws& draws, std::size_t draw, Data inputs) {
  const std::size_t count = draws.chains() * draws.length();
  if (draw >= count) throw InputError(fmt::format("there is no draw {} among {}", draw, count));
  std::size_t column = 0;
  for (const Variable& variable : draws.variables()) {
    std::vector<double> values(element_count(variable.shape));
    for (double& value : values) value = draws.column(column++)[draw];
    inputs.insert_or_assign(variable.name, Array(variable.shape, std::move(values)));
  }
  return inputs;
}

}  // namespace pushforward
