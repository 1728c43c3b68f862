#pragma once

#include <functional>
#include <span>
#include <unordered_map>
#include <utility>
#include <vector>

#include "pushforward/graph/node.hpp"

namespace pushforward {

/// A fact about each node of a graph that follows from the same fact about its arguments. Each is
/// worked out once and without recursion, so a chain of any length costs linear time.
template <typename Fact>
class NodeMemo {
 public:
  using Rule = std::function<Fact(const Node& node, std::span<const Fact> arguments)>;

  explicit NodeMemo(Rule rule) : rule_(std::move(rule)) {}

  /// Takes the fact as known, whatever lies under the node.
  void assume(const Expr& node, Fact fact) { known_[node.node()] = {node, std::move(fact)}; }

  Fact operator()(const Expr& root) {
    pending_.assign(1, &root);
    while (!pending_.empty()) {
      const Expr& next = *pending_.back();
      if (known_.contains(next.node())) {
        pending_.pop_back();
      } else if (gather_arguments(*next.node())) {
        assume(next, rule_(*next.node(), arguments_));
        pending_.pop_back();
      }
    }
    return known_.at(root.node()).second;
  }

 private:
  /// False if some are not known yet; those are then pending.
  bool gather_arguments(const Node& node) {
    arguments_.clear();
    for (const Expr& argument : node.arguments) {
      const auto found = known_.find(argument.node());
      if (found == known_.end()) {
        pending_.push_back(&argument);
      } else {
        arguments_.push_back(found->second.second);
      }
    }
    return arguments_.size() == node.arguments.size();
  }

  Rule rule_;
  /// Holding each node keeps its address from being used again.
  std::unordered_map<const Node*, std::pair<Expr, Fact>> known_;
  std::vector<const Expr*> pending_;
  std::vector<Fact> arguments_;
};

}  // namespace pushforward
