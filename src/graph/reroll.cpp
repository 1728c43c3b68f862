// Turns the results of an unrolled loop back into operations on arrays, from the results down.
#include <algorithm>
#include <map>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "graph/share.hpp"
#include "graph/steps.hpp"
#include "pushforward/graph/passes.hpp"

namespace pushforward {
namespace {

/// Fewer steps than this are cheaper as they are.
constexpr std::size_t kFewestSteps = 3;
/// Bounds on the search. Past them the parts are just concatenated, which is always right.
constexpr std::size_t kDeepestStep = 200;
constexpr std::size_t kLargestStep = 1000;

/// Whether the last step needs an earlier one, which would then have to be computed twice.
bool is_recurrence(const Steps& steps) {
  std::unordered_set<const Node*> members;
  for (const Expr& step : steps) members.insert(step.node());
  std::vector<const Node*> queue{steps.back().node()};
  std::unordered_set<const Node*> seen;
  for (std::size_t next = 0; next < std::min(queue.size(), kLargestStep); ++next) {
    for (const Expr& argument : queue[next]->arguments) {
      if (members.contains(argument.node())) return true;
      if (seen.insert(argument.node()).second) queue.push_back(argument.node());
    }
  }
  return false;
}

class Reroller {
 public:
  Expr pack(const Steps& steps) {
    if (steps.size() < kFewestSteps || depth_ == kDeepestStep) return concatenate(steps);
    std::vector<const Node*> key;
    for (const Expr& step : steps) key.push_back(step.node());
    Expr& packed = packed_[std::move(key)];
    if (!packed) {
      ++depth_;
      packed = pack_by_kind(steps);
      --depth_;
    }
    return packed;
  }

 private:
  /// Packs the distinct steps of each kind, then puts every step back in its place.
  Expr pack_by_kind(const Steps& steps) {
    std::map<StepKind, std::size_t> kinds;
    std::vector<Steps> groups;
    std::unordered_map<const Node*, std::size_t> starts;
    for (const Expr& step : steps) {
      if (!starts.emplace(step.node(), 0).second) continue;
      const auto [kind, added] = kinds.emplace(kind_of(step), groups.size());
      if (added) groups.emplace_back();
      groups[kind->second].push_back(step);
    }
    Steps parts;
    std::size_t size = 0;
    for (const Steps& group : groups) {
      parts.push_back(pack_alike(group));
      for (const Expr& step : group) starts[step.node()] = std::exchange(size, size + step.size());
    }
    Positions order;
    for (const Expr& step : steps) {
      const std::size_t start = starts[step.node()];
      for (std::size_t i = 0; i < step.size(); ++i) order.push_back(start + i);
    }
    return gather(concatenate(parts), std::move(order));
  }

  Expr pack_alike(const Steps& steps) {
    if (steps.size() < kFewestSteps || !combinable(steps[0]) || is_recurrence(steps)) {
      return concatenate(steps);
    }
    return combine(steps, [this](const Steps& operands) { return pack(operands); });
  }

  std::map<std::vector<const Node*>, Expr> packed_;
  std::size_t depth_ = 0;
};

}  // namespace

Expr reroll(std::span<const Expr> parts) {
  if (parts.size() < kFewestSteps) return concatenate(parts);
  return Reroller().pack(share(parts));
}

}  // namespace pushforward
