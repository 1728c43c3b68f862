// Traces an ODE's function once, and separates what changes along the solution from what does not.
#include "pushforward/graph/ode.hpp"

#include <algorithm>
#include <unordered_set>

#include "graph/ode_routine.hpp"
#include "graph/share.hpp"
#include "pushforward/graph/node.hpp"
#include "pushforward/graph/passes.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

void check_ode(const Tensor& t0, const Tensor& times, const OdeOptions& options) {
  if (t0.rank() != 0) throw InputError("an ODE starts at one time, not at " + describe(t0.shape()));
  if (times.rank() != 1)
    throw InputError("the times of an ODE are a vector, not " + describe(times.shape()));
  if (!(options.relative_tolerance >= 0 && options.absolute_tolerance > 0 &&
        options.max_steps > 0)) {
    throw InputError("an ODE's tolerances and its limit on steps must be positive");
  }
  if (times.size() == 0) return;
  const Tensor all = concatenate(std::vector{t0.reshape({1}), times});
  if (!all.is_constant()) return;
  const Array& values = all.flat().constant();
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (i % all.size() == 0 || values[i] >= values[i - 1]) continue;
    throw InputError("the times of an ODE must not decrease, nor start before t0, but time " +
                     std::to_string(i % all.size()) + " does");
  }
}

/// The largest parts of `slope` that depend on none of `changing`, other than constants.
std::vector<Expr> steady_parts(const Expr& slope, std::unordered_set<const Node*> changing) {
  std::vector<Expr> parts;
  std::unordered_set<const Node*> listed;
  const auto changes = [&](const Expr& a) { return changing.contains(a.node()); };
  const auto offer = [&](const Expr& a) {
    if (!changes(a) && !a.is_constant() && listed.insert(a.node()).second) parts.push_back(a);
  };
  for (const Expr& step : topological_order({&slope, 1})) {
    if (std::ranges::none_of(step->arguments, changes)) continue;
    changing.insert(step.node());
    std::ranges::for_each(step->arguments, offer);
  }
  offer(slope);
  return parts;
}

/// Finds how the slope depends on time. A floor counts twice, since it starts a periodic pattern
/// anew.
void find_forcing(OdeSystem& system) {
  std::unordered_set<const Node*> timed{system.time.node()};
  std::unordered_set<const Node*> moved{system.state.node()};
  std::vector<Expr> switches;
  for (const Expr& step : topological_order({&system.slope, 1})) {
    for (const Expr& argument : step->arguments) {
      if (timed.contains(argument.node())) timed.insert(step.node());
      if (moved.contains(argument.node())) moved.insert(step.node());
    }
    if (!timed.contains(step.node()) || moved.contains(step.node())) continue;
    if (step->op == Op::kLess || step->op == Op::kLessEqual) switches.push_back(step);
    if (step->op == Op::kApply && step->primitive().name == "floor") switches.push_back(2.0 * step);
  }
  system.packing.forced = timed.contains(system.slope.node());
  system.switches = switches.empty() ? Expr(Array()) : concatenate(switches);
}

/// Sets the system's slope and parameters, and returns the parameters' values as vectors. What the
/// function computes from its arguments alone becomes a parameter, and is computed once.
std::vector<Tensor> trace_ode(const OdeFunction& f, const Shape& shape,
                              std::span<const Tensor> arguments, OdeSystem& system) {
  std::vector<Tensor> placeholders;
  std::vector<Expr> stand_ins;
  std::vector<Tensor> values;
  Substitution actual;
  std::unordered_set<const Node*> changing{system.time.node(), system.state.node()};
  for (const Tensor& argument : arguments) {
    const bool known = argument.is_constant() && argument.repeats() == 1;
    const Expr stand_in = known ? argument.flat() : Expr::input(argument.size());
    placeholders.emplace_back(stand_in, argument.shape());
    if (argument.repeats() != 1) {
      changing.insert(stand_in.node());
      stand_ins.push_back(stand_in);
      values.push_back(argument.reshape({argument.size()}));
    } else if (!known) {
      actual.bind(stand_in, argument.flat());
    }
  }
  const Tensor slope = f({system.time, {}}, {system.state, shape}, placeholders);
  if (slope.shape() != shape || slope.repeats() != 1) {
    throw InputError("the function of an ODE must return the shape of its state, " +
                     describe(shape) + ", not " + describe(slope.shape()));
  }
  for (const Expr& part : steady_parts(slope.flat(), std::move(changing))) {
    stand_ins.push_back(part);
    values.emplace_back(actual(part), Shape{part.size()});
  }

  for (const Expr& stand_in : stand_ins) system.packing.parameters += stand_in.size();
  system.parameters = Expr::input(system.packing.parameters);
  Substitution packed;
  std::size_t first = 0;
  for (const Expr& stand_in : stand_ins) {
    packed.bind(stand_in, slice(system.parameters, first, stand_in.size()));
    first += stand_in.size();
  }
  system.slope = share(std::vector{packed(slope.flat())})[0];
  return values;
}

}  // namespace

Tensor ode(const OdeFunction& f, const Tensor& z0, const Tensor& t0, const Tensor& times,
           std::span<const Tensor> arguments, const OdeOptions& options) {
  check_ode(t0, times, options);
  Shape shape = z0.shape();
  shape.insert(shape.begin(), times.size());
  if (element_count(shape) == 0) return Array(shape, {});

  OdeSystem system{.time = Expr::input(1),
                   .state = Expr::input(z0.size()),
                   .packing = {times.size(), z0.size()},
                   .options = options,
                   .moving_times = !t0.is_constant() || !times.is_constant()};
  std::vector<Tensor> parts = trace_ode(f, z0.shape(), arguments, system);
  find_forcing(system);
  parts.insert(parts.begin(), {t0.reshape({1}), times, z0.reshape({z0.size()})});
  const Tensor inputs = concatenate(parts);
  if (inputs.repeats() == 0) return {Expr(Array()), shape, 0};
  return {solve_system(system, inputs.flat()), shape, inputs.repeats()};
}

}  // namespace pushforward
