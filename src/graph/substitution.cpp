#include "graph/build.hpp"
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
    known_.emplace(a.node(), Entry{a, with_arguments(a, rewritten)});
  };
  depth_first(
      expression, [&](const Expr& a) { return known_.contains(a.node()); }, rewrite);
  return rewritten(expression);
}

}  // namespace pushforward
