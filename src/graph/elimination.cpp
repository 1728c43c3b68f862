#include "graph/elimination.hpp"

#include <algorithm>

#include "graph/elimination_kernels.hpp"
#include "graph/plain_routine.hpp"

namespace pushforward {
namespace {

using PlanPointer = std::shared_ptr<const EliminationPlan>;

/// The log of the total, then the conditional distributions. No gradient flows through it.
Expr run_plan(const PlanPointer& plan, const Expr& tables, bool maximize) {
  auto run = [plan, maximize, messages = std::vector<Lanes>()](Routine::Arguments arguments,
                                                               std::span<Lanes> result) mutable {
    messages.resize(plan->message_size);
    result[0] = eliminate(*plan, maximize, arguments[0].data(), messages.data(), result.data() + 1);
  };
  return call({"elimination", std::move(run), zero_adjoints}, {tables}, 1 + plan->conditional_size);
}

Expr marginals(const PlanPointer& plan, const Expr& eliminated, std::size_t table_size) {
  auto run = [plan, messages = std::vector<Lanes>()](Routine::Arguments arguments,
                                                     std::span<Lanes> result) mutable {
    messages.assign(plan->message_size, Lanes());
    std::fill(result.begin(), result.end(), Lanes());
    add_marginals(*plan, arguments[0].data() + 1, messages.data(), result.data());
  };
  return call({"marginals", std::move(run)}, {eliminated}, table_size);
}

/// The state at which the cumulative probability passes `uniform`; never an impossible one.
double invert_distribution(std::span<const Lanes> probabilities, std::size_t lane, double uniform) {
  std::size_t chosen = 0;
  for (std::size_t state = 0; state < probabilities.size() && uniform > 0; ++state) {
    if (probabilities[state][lane] > 0) chosen = state;
    uniform -= probabilities[state][lane];
  }
  return static_cast<double>(chosen);
}

/// Goes back through the steps, choosing each variable given the neighbours that are chosen by
/// then.
Expr choose_states(const PlanPointer& plan, const Expr& eliminated, const Expr& uniforms) {
  const auto run = [plan](Routine::Arguments arguments, std::span<Lanes> chosen) {
    for (std::size_t i = plan->steps.size(); i-- > 0;) {
      const EliminationPlan::Step& step = plan->steps[i];
      for (std::size_t lane = 0; lane < kLanes; ++lane) {
        std::size_t cell = 0;
        for (std::size_t k = step.neighbours.size(); k-- > 0;) {
          cell = cell * step.states[k + 1] +
                 static_cast<std::size_t>(chosen[step.neighbours[k]][lane]);
        }
        const auto given_cell =
            arguments[0].subspan(1 + step.conditionals + cell * step.states[0], step.states[0]);
        chosen[step.variable][lane] =
            invert_distribution(given_cell, lane, arguments[1][step.variable][lane]);
      }
    }
  };
  return call({"states", run, zero_adjoints}, {eliminated, uniforms}, plan->variable_count);
}

}  // namespace

Expr log_partition(const PlanPointer& plan, const Expr& tables) {
  // The total is already there; this call says that its gradient belongs to the tables.
  const auto run = [](Routine::Arguments arguments, std::span<Lanes> result) {
    result[0] = arguments[1][0];
  };
  const auto pull_back = [plan](std::span<const Expr> arguments, const Expr&, const Expr& adjoint) {
    return std::vector{adjoint * marginals(plan, arguments[1], arguments[0].size()), Expr()};
  };
  return call({"log_partition", run, pull_back}, {tables, run_plan(plan, tables, false)}, 1);
}

Expr draw_states(const PlanPointer& plan, const Expr& tables) {
  return choose_states(plan, run_plan(plan, tables, false), Expr::noise(plan->variable_count));
}

Expr most_probable_states(const PlanPointer& plan, const Expr& tables) {
  return choose_states(plan, run_plan(plan, tables, true), broadcast(0.5, plan->variable_count));
}

}  // namespace pushforward
