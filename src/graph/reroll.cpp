// Turns the steps of an unrolled loop back into operations on arrays.
#include <algorithm>
#include <map>
#include <tuple>
#include <unordered_map>
#include <unordered_set>
#include <utility>

#include "graph/build.hpp"
#include "graph/share.hpp"
#include "pushforward/graph/passes.hpp"

namespace pushforward {
namespace {

/// Fewer steps than this are cheaper as they are.
constexpr std::size_t kFewestSteps = 3;
/// Bounds on the search. Past them the parts are just concatenated, which is always right.
constexpr std::size_t kDeepestStep = 200;
constexpr std::size_t kLargestStep = 1000;

using Steps = std::vector<Expr>;

/// Steps of one kind can be done by one operation.
using StepKind = std::tuple<Op, std::size_t, const void*, std::vector<std::size_t>>;

StepKind kind_of(const Expr& a) {
  if (a.is_constant()) return {};
  const void* shared = nullptr;
  std::vector<std::size_t> sizes;
  switch (a->op) {
    case Op::kApply:
      shared = &a->primitive();
      break;
    case Op::kSlice:
    case Op::kGather:
      // Selections from one array become one gather when they are concatenated.
      return {Op::kGather, 0, nullptr, {}};
    case Op::kPick:
    case Op::kLinear:
      shared = a->arguments[0].node();
      break;
    default:
      break;
  }
  for (const Expr& argument : a->arguments) sizes.push_back(argument.size());
  return {a->op, a.size(), shared, std::move(sizes)};
}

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

Steps arguments_of(const Steps& steps, std::size_t k) {
  Steps arguments;
  arguments.reserve(steps.size());
  for (const Expr& step : steps) arguments.push_back(step->arguments[k]);
  return arguments;
}

/// 0, 0, 1, 1, 2, 2, ... for runs of 2.
Positions runs_of(std::size_t length, std::size_t count) {
  Positions positions(length * count);
  for (std::size_t i = 0; i < positions.size(); ++i) positions[i] = i / length;
  return positions;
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
    const Expr& first = steps[0];
    const bool packable = is_elementwise(first->op) || first->op == Op::kBroadcast ||
                          first->op == Op::kSum || first->op == Op::kPick ||
                          first->op == Op::kLinear || first->op == Op::kConcatenate;
    if (steps.size() < kFewestSteps || !packable || is_recurrence(steps)) return concatenate(steps);
    switch (first->op) {
      case Op::kBroadcast:
        return pack_operand(steps, 0);
      case Op::kSum:
        return scatter_sum(pack(arguments_of(steps, 0)),
                           runs_of(first->arguments[0].size(), steps.size()), steps.size());
      case Op::kPick:
        return pick(first->arguments[0], pack(arguments_of(steps, 1)));
      case Op::kLinear:
        return pack_linear(steps);
      case Op::kConcatenate: {
        Steps parts;
        for (const Expr& step : steps) {
          parts.insert(parts.end(), step->arguments.begin(), step->arguments.end());
        }
        return pack(parts);
      }
      default: {
        Steps operands;
        for (std::size_t k = 0; k < first->arguments.size(); ++k) {
          operands.push_back(pack_operand(steps, k));
        }
        return rebuild(*first.node(), std::move(operands));
      }
    }
  }

  /// Argument k of each step, broadcast to the step's size.
  Expr pack_operand(const Steps& steps, std::size_t k) {
    Expr packed = pack(arguments_of(steps, k));
    if (steps[0]->arguments[k].size() == steps[0].size()) return packed;
    return gather(packed, runs_of(steps[0].size(), steps.size()));
  }

  static Expr pack_linear(const Steps& steps) {
    const Expr& vector = steps[0]->arguments[0];
    Steps matrices;
    for (const Expr& step : steps) matrices.emplace_back(step->array());
    const Shape shape{steps.size() * steps[0].size(), vector.size()};
    return linear(concatenate(matrices).constant().view(shape), vector);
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
