#include "pushforward/graph/explain.hpp"

#include <algorithm>
#include <vector>

#include "pushforward/graph/node.hpp"

namespace pushforward {
namespace {

std::string explain_call(const Node& node, Substitution& point) {
  std::vector<std::vector<Lanes>> values;
  for (const Expr& argument : node.arguments) {
    const Expr value = point(argument);
    if (!value.is_constant()) return {};
    auto& lanes = values.emplace_back(value.size());
    std::ranges::transform(value.constant().values(), lanes.begin(), Lanes::all);
  }
  return node.routine().explain_failure(
      std::vector<std::span<const Lanes>>(values.begin(), values.end()));
}

}  // namespace

std::string explain_failure(const Expr& expression, Substitution& point) {
  for (const Expr& step : topological_order({&expression, 1})) {
    if (step.node()->op != Op::kCall) continue;
    if (std::string cause = explain_call(*step.node(), point); !cause.empty()) return cause;
  }
  return {};
}

}  // namespace pushforward
