#include "graph/widen.hpp"

#include <unordered_map>

#include "graph/build.hpp"

namespace pushforward {
namespace {

/// Arrays of this many elements already share the cost of an instruction.
constexpr std::size_t kLongestWidened = 16;

/// For each of `positions`, those of its copies.
Positions copies_of(const Positions& positions, std::size_t copies) {
  Positions widened;
  for (const std::size_t position : positions) {
    for (std::size_t k = 0; k < copies; ++k) widened.push_back(position * copies + k);
  }
  return widened;
}

/// A widened value as `size` elements. A constant has no copies until here.
Expr spread(const Expr& original, const Expr& wide, std::size_t size, std::size_t copies) {
  Positions positions(size * copies);
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const std::size_t element = original.size() == 1 ? 0 : i / copies;
    positions[i] = original.is_constant() ? element : element * copies + i % copies;
  }
  return gather(wide, std::move(positions));
}

using Widened = std::unordered_map<const Node*, Expr>;

/// Empty if it has no rule.
Expr widen_node(const Expr& node, const Widened& earlier, std::size_t copies) {
  const bool elementwise = is_elementwise(node->op) || node->op == Op::kBroadcast;
  std::vector<Expr> wide;
  for (const Expr& argument : node->arguments) {
    const bool scalar = elementwise && argument.is_constant() && argument.size() == 1;
    wide.push_back(scalar ? argument
                          : spread(argument, earlier.at(argument.node()),
                                   elementwise ? node.size() : argument.size(), copies));
  }
  if (is_elementwise(node->op)) {
    return make_elementwise(node->op, wide, node->op == Op::kApply ? &node->primitive() : nullptr);
  }
  switch (node->op) {
    case Op::kConstant:
      return node;
    case Op::kNoise:
      return Expr::noise(node.size() * copies);
    case Op::kBroadcast:
    case Op::kMark:
      return wide[0];
    case Op::kSlice:
      return slice(wide[0], node->first() * copies, node.size() * copies);
    case Op::kGather:
      return gather(wide[0], copies_of(node->positions(), copies));
    case Op::kScatterSum:
      return scatter_sum(wide[0], copies_of(node->positions(), copies), node.size() * copies);
    case Op::kSum:
      return scatter_sum(wide[0], copies_of(Positions(node->arguments[0].size()), copies), copies);
    case Op::kConcatenate:
      return concatenate(wide);
    case Op::kPick:
      return node->arguments[0].is_constant() ? pick(node->arguments[0], wide[1]) : Expr();
    default:
      return {};
  }
}

}  // namespace

std::optional<std::vector<Expr>> widen(std::span<const Expr> outputs, std::size_t copies) {
  Widened widened;
  for (const Expr& node : topological_order(outputs)) {
    if (node.size() > kLongestWidened) return {};
    const Expr wide = widen_node(node, widened, copies);
    if (!wide) return {};
    widened[node.node()] = wide;
  }
  std::vector<Expr> results;
  results.reserve(outputs.size());
  for (const Expr& output : outputs) {
    results.push_back(spread(output, widened.at(output.node()), output.size(), copies));
  }
  return results;
}

}  // namespace pushforward
