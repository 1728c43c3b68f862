#include "pushforward/graph/explain.hpp"

#include <algorithm>
#include <vector>

#include "pushforward/graph/node.hpp"

namespace pushforward {

std::string explain_failure(const Routine& routine, std::span<const Expr> arguments) {
  std::vector<std::vector<Lanes>> values;
  for (const Expr& argument : arguments) {
    if (!argument.is_constant()) return {};
    auto& lanes = values.emplace_back(argument.size());
    std::ranges::transform(argument.constant().values(), lanes.begin(), Lanes::all);
  }
  return routine.explain_failure(std::vector<std::span<const Lanes>>(values.begin(), values.end()));
}

std::string explain_failure(const Expr& expression, Substitution& point) {
  for (const Expr& step : topological_order({&expression, 1})) {
    if (step->op != Op::kCall) continue;
    std::vector<Expr> arguments = step->arguments;
    for (Expr& argument : arguments) argument = point(argument);
    if (std::string cause = explain_failure(step->routine(), arguments); !cause.empty())
      return cause;
  }
  return {};
}

}  // namespace pushforward
