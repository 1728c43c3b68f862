#include "graph/numbering.hpp"
#include "pushforward/graph/passes.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {

void Substitution::bind(const Expr& node, const Expr& replacement) {
  if (node.size() != replacement.size()) throw Error("a replacement has the wrong size");
  known_[node.node()] = {node, replacement};
}

Expr Substitution::operator()(const Expr& expression) {
  if (!expression) return {};
  const auto rewritten = [&](const Expr& a) { return known_.at(a.node()).rewritten; };
  const auto rewrite = [&](const Expr& a) {
    std::vector<Expr> arguments;
    arguments.reserve(a->arguments.size());
    bool changed = false;
    for (const Expr& argument : a->arguments) {
      arguments.push_back(rewritten(argument));
      changed |= arguments.back().node() != argument.node();
    }
    known_.emplace(a.node(), Entry{a, changed ? rebuild(*a.node(), std::move(arguments)) : a});
  };
  depth_first(
      expression, [&](const Expr& a) { return known_.contains(a.node()); }, rewrite);
  return rewritten(expression);
}

}  // namespace pushforward
