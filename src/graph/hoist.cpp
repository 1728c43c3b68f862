// Nodes that are the same function of like leaves cannot depend on one another, so they can be
// computed together. A node on a recurrence has a longer history in each step, and matches no
// other.
#include <algorithm>
#include <map>

#include "graph/build.hpp"
#include "graph/instruction.hpp"
#include "graph/numbering.hpp"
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
  const auto rewrite = [&](const Expr& node) { return rewritten[numbering[node]]; };
  const auto pack = [&](Steps operands) {
    std::transform(operands.begin(), operands.end(), operands.begin(), rewrite);
    return concatenate(operands);
  };
  for (const std::vector<std::uint32_t>& group : group_by_pattern(numbering)) {
    if (group.size() < kFewestHoisted || !combinable(rewritten[group[0]])) {
      for (const std::uint32_t id : group) rewritten[id] = with_arguments(rewritten[id], rewrite);
      continue;
    }
    Steps steps;
    for (const std::uint32_t id : group) steps.push_back(rewritten[id]);
    const Expr whole = combine(steps, pack);
    const std::size_t size = steps[0].size();
    for (std::size_t i = 0; i < group.size(); ++i)
      rewritten[group[i]] = slice(whole, i * size, size);
  }
  return rewritten.back();
}

}  // namespace pushforward
