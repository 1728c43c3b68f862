// Nodes that are the same function of like leaves cannot depend on one another, so they can be
// computed together. A node on a recurrence has a longer history in each step, and matches no
// other.
#include <map>

#include "graph/instruction.hpp"
#include "graph/numbering.hpp"
#include "graph/share.hpp"
#include "graph/steps.hpp"

namespace pushforward {
namespace {

/// Fewer nodes than this do not repay the gathering of their operands.
constexpr std::size_t kFewestHoisted = 12;

/// Node numbers, grouped by pattern. A group comes after those of its members' arguments.
std::vector<std::vector<std::uint32_t>> group_by_pattern(const Numbering& numbering) {
  std::map<std::pair<std::vector<std::uint32_t>, StepKind>, std::uint32_t> known;
  std::vector<std::uint32_t> patterns;
  std::vector<std::vector<std::uint32_t>> groups;
  for (const Expr& node : numbering.nodes()) {
    std::uint32_t pattern = groups.size();
    const bool leaf = node.is_constant() || node->op == Op::kSlice || node->op == Op::kGather;
    if (leaf || (combinable(node) && node.size() <= kTileRows)) {
      std::vector<std::uint32_t> operands;
      for (const Expr& argument : node->arguments)
        operands.push_back(patterns[numbering[argument]]);
      pattern = known.try_emplace({std::move(operands), kind_of(node)}, pattern).first->second;
    }
    if (pattern == groups.size()) groups.emplace_back();
    groups[pattern].push_back(patterns.size());
    patterns.push_back(pattern);
  }
  return groups;
}

}  // namespace

Expr hoist_from_recurrences(const Expr& root) {
  const Numbering numbering({&root, 1});
  std::vector<Expr> rewritten = numbering.nodes();
  const auto rewrite_all = [&](Steps nodes) {
    for (Expr& node : nodes) node = rewritten[numbering[node]];
    return nodes;
  };
  for (const std::vector<std::uint32_t>& group : group_by_pattern(numbering)) {
    Steps steps;
    for (const std::uint32_t id : group) steps.push_back(rewritten[id]);
    if (steps.size() >= kFewestHoisted && combinable(steps[0])) {
      const Expr whole =
          combine(steps, [&](const Steps& operands) { return concatenate(rewrite_all(operands)); });
      const std::size_t size = steps[0].size();
      for (std::size_t i = 0; i < group.size(); ++i)
        rewritten[group[i]] = slice(whole, i * size, size);
      continue;
    }
    for (const std::uint32_t id : group) {
      const Node& node = *rewritten[id].node();
      Steps arguments = rewrite_all(node.arguments);
      if (!same_nodes(arguments, node.arguments))
        rewritten[id] = rebuild(node, std::move(arguments));
    }
  }
  return rewritten.back();
}

}  // namespace pushforward
