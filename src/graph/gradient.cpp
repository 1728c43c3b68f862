// Reverse-mode differentiation, from expressions to expressions.
#include <algorithm>
#include <atomic>
#include <cmath>
#include <map>

#include "graph/adjoint.hpp"
#include "graph/numbering.hpp"
#include "pushforward/graph/passes.hpp"

namespace pushforward {
namespace {

class ReversePass {
 public:
  ReversePass(const Expr& result, std::span<const Expr> variables)
      : numbering_({&result, 1}),
        active_(numbering_.size()),
        wanted_(numbering_.size()),
        sums_(numbering_.size()) {
    for (const Expr& a : numbering_.nodes()) {
      if (a->op == Op::kMark) marks_[a->first()] = a;
    }
    for (const Expr& variable : variables) {
      if (const Expr found = find(variable)) wanted_[numbering_[found]] = true;
    }
    for (std::size_t i = 0; i < numbering_.size(); ++i) {
      const std::vector<Expr>& arguments = numbering_.nodes()[i]->arguments;
      active_[i] = wanted_[i] || std::any_of(arguments.begin(), arguments.end(),
                                             [&](const Expr& a) { return active(a); });
    }
  }

  void run(const Adjoint& seed) {
    sums_.back().add(seed);
    for (std::size_t i = numbering_.size(); i-- > 0;) {
      if (!active_[i] || sums_[i].empty()) continue;
      const Expr& node = numbering_.nodes()[i];
      const Adjoint adjoint = sums_[i].total(node.size());
      if (is_elementwise(node->op)) {
        pull_back_elementwise(node, adjoint);
      } else if (!node->arguments.empty()) {
        pull_back_array(node, adjoint);
      }
      if (!wanted_[i]) sums_[i] = {};
    }
  }

  Expr gradient_in(const Expr& variable) {
    const Expr found = find(variable);
    if (!found || sum_of(found).empty()) return broadcast(0.0, variable.size());
    return sum_of(found).total(found.size()).expand(found.size());
  }

 private:
  /// The node of this graph that stands for a variable, if any.
  Expr find(const Expr& variable) const {
    if (variable->op != Op::kMark) return numbering_.contains(variable) ? variable : Expr();
    const auto mark = marks_.find(variable->first());
    return mark == marks_.end() ? Expr() : mark->second;
  }

  bool active(const Expr& a) const { return active_[numbering_[a]]; }
  AdjointSum& sum_of(const Expr& a) { return sums_[numbering_[a]]; }

  /// Adds an adjoint of `size` elements to an argument that may have been broadcast to that size.
  void add_broadcast(const Expr& argument, const Adjoint& adjoint, std::size_t size) {
    if (argument.size() == size) return sum_of(argument).add(adjoint);
    const Expr total = adjoint.values.size() == size ? sum(adjoint.values)
                                                     : adjoint.values * static_cast<double>(size);
    sum_of(argument).add(Adjoint{1.0, total, adjoint.masked}.times(adjoint.scale, 1));
  }

  void pull_back_elementwise(const Expr& node, const Adjoint& adjoint) {
    for (std::size_t k = 0; k < node->arguments.size(); ++k) {
      if (!active(node->arguments[k])) continue;
      const Adjoint part = through_elementwise(node, k, adjoint);
      if (part.values) add_broadcast(node->arguments[k], part, node.size());
    }
  }

  /// The adjoint of argument k. Its values are empty if it is zero.
  static Adjoint through_elementwise(const Expr& node, std::size_t k, const Adjoint& adjoint) {
    const std::vector<Expr>& arguments = node->arguments;
    const std::size_t size = node.size();
    switch (node->op) {
      case Op::kAdd:
        return adjoint;
      case Op::kSubtract:
        return k == 0 ? adjoint : adjoint.times(-1.0, size);
      case Op::kNegate:
        return adjoint.times(-1.0, size);
      case Op::kMultiply:
        return adjoint.times(arguments[1 - k], size);
      case Op::kDivide: {
        const Adjoint quotient = adjoint.over(arguments[1], size);
        return k == 0 ? quotient : quotient.times(node, size).times(-1.0, size);
      }
      case Op::kSquare:
        return adjoint.times(arguments[0], size).times(2.0, size);
      case Op::kSqrt:
        return adjoint.over(node, size).times(0.5, size);
      case Op::kMultiplyOrZero: {
        const Adjoint product = adjoint.times(arguments[1 - k], size);
        return {product.scale, product.values, product.masked || k == 1};
      }
      case Op::kSelect:
        return k == 0 ? Adjoint() : through_branch(arguments, k, adjoint);
      case Op::kApply: {
        const Primitive& primitive = node->primitive();
        const Expr partial = primitive.partial ? primitive.partial(k, arguments, node) : Expr();
        return partial ? adjoint.times(partial, size) : Adjoint();
      }
      default:
        return {};
    }
  }

  static Adjoint through_branch(std::span<const Expr> arguments, std::size_t k,
                                const Adjoint& adjoint) {
    // Where the other branch makes the objective itself -inf or NaN, no gradient is asked for.
    const std::optional<double> other = as_number(arguments[3 - k]);
    if (other && !std::isfinite(*other) && !adjoint.masked && as_number(adjoint.values) &&
        as_number(adjoint.scale)) {
      return adjoint;
    }
    const Expr values = k == 1 ? select(arguments[0], adjoint.values, 0.0)
                               : select(arguments[0], 0.0, adjoint.values);
    return {adjoint.scale, values, true};
  }

  void pull_back_array(const Expr& node, const Adjoint& adjoint) {
    const Expr& argument = node->arguments[0];
    if (node->op == Op::kCall) return pull_back_call(node, adjoint);
    if (node->op == Op::kConcatenate) return pull_back_parts(node, adjoint);
    if (!active(argument)) return;
    AdjointSum& target = sum_of(argument);
    const auto values = [&] { return broadcast(adjoint.values, node.size()); };
    switch (node->op) {
      case Op::kBroadcast:
        return add_broadcast(argument, adjoint, node.size());
      case Op::kSlice:
        return target.add_at(consecutive(node.size(), node->first()), adjoint);
      case Op::kGather:
        // A scatter of its own costs the argument's size, which a few positions do not repay.
        if (4 * node.size() < argument.size()) return target.add_at(node->positions(), adjoint);
        return target.add({adjoint.scale,
                           scatter_sum(values(), shared_positions(node), argument.size()),
                           adjoint.masked || !covers(node->positions(), argument.size())});
      case Op::kScatterSum:
        if (adjoint.values.size() == 1) return target.add(adjoint);
        return target.add(adjoint.with_values(gather(adjoint.values, shared_positions(node))));
      case Op::kPick:
        return target.add(
            {adjoint.scale, place(values(), node->arguments[1], argument.size()), true});
      case Op::kPlace:
        return target.add(adjoint.with_values(pick(values(), node->arguments[1])));
      case Op::kLinear:
        return target.add(adjoint.with_values(linear_transposed(node->array(), values())));
      case Op::kLinearTransposed:
        return target.add(adjoint.with_values(linear(node->array(), values())));
      default:  // kSum and kMark.
        return target.add(adjoint);
    }
  }

  void pull_back_parts(const Expr& node, const Adjoint& adjoint) {
    // Scaling the whole costs one instruction; scaling each part would cost one apiece.
    const bool uniform = adjoint.values.size() == 1;
    const Expr values = adjoint.scale * adjoint.values;
    const Expr one = 1.0;
    for (std::size_t k = 0; k < node->arguments.size(); ++k) {
      const Expr& part = node->arguments[k];
      if (!active(part)) continue;
      sum_of(part).add({one, uniform ? values : slice(values, node->positions()[k], part.size()),
                        adjoint.masked});
    }
  }

  void pull_back_call(const Expr& node, const Adjoint& adjoint) {
    const std::vector<Expr> parts =
        node->routine().pull_back(node->arguments, node, adjoint.expand(node.size()));
    for (std::size_t k = 0; k < parts.size(); ++k) {
      const Expr& argument = node->arguments[k];
      if (parts[k] && active(argument)) sum_of(argument).add({1.0, parts[k], adjoint.masked});
    }
  }

  Numbering numbering_;
  std::map<std::size_t, Expr> marks_;
  /// Whether each node depends on a variable, and whether it is one.
  std::vector<bool> active_;
  std::vector<bool> wanted_;
  std::vector<AdjointSum> sums_;
};

}  // namespace

std::vector<Expr> pull_back(const Expr& result, const Expr& adjoint,
                            std::span<const Expr> variables) {
  ReversePass pass(result, variables);
  pass.run({1.0, adjoint});
  std::vector<Expr> gradients;
  for (const Expr& variable : variables) gradients.push_back(pass.gradient_in(variable));
  return gradients;
}

std::vector<Expr> gradient(const Expr& objective, std::span<const Expr> variables) {
  return pull_back(objective, 1.0, variables);
}

Expr mark(const Expr& value) {
  static std::atomic<std::size_t> marks = 0;
  return make_node(Op::kMark, value.size(), {value}, marks++);
}

bool differentiable(const Expr& expression) {
  const std::vector<Expr> nodes = topological_order({&expression, 1});
  return std::none_of(nodes.begin(), nodes.end(), [](const Expr& a) {
    return a->op == Op::kCall && !a->routine().differentiable();
  });
}

}  // namespace pushforward
