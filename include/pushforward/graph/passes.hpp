#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "pushforward/graph/expr.hpp"

namespace pushforward {

/// Rewrites expressions with some of their nodes replaced. It remembers what it has rewritten, so
/// binding one site after another costs time linear in the graph. Bind a node before rewriting
/// anything that depends on it.
class Substitution {
 public:
  /// `replacement` has the size of `node`, and is not itself rewritten.
  void bind(const Expr& node, const Expr& replacement);
  Expr operator()(const Expr& expression);

 private:
  struct Entry {
    Expr original;
    Expr rewritten;
  };
  std::unordered_map<const Node*, Entry> known_;
};

/// The gradient of sum(objective) in each of `variables`, by reverse mode, as more expressions.
/// A variable is an input, or any result of mark().
std::vector<Expr> gradient(const Expr& objective, std::span<const Expr> variables);
/// The same for sum(adjoint * result), with `adjoint` held fixed.
std::vector<Expr> pull_back(const Expr& result, const Expr& adjoint,
                            std::span<const Expr> variables);
/// `value`, as a node that no simplification looks through, so that it has a gradient of its own.
Expr mark(const Expr& value);
/// False if the expression calls a Routine that has no gradient.
bool differentiable(const Expr& expression);

/// concatenate(parts), but where the parts repeat one computation, as the steps of an unrolled loop
/// do, that computation is done once, on arrays. Recurrences stay as they are.
Expr reroll(std::span<const Expr> parts);

/// The same sum of terms, cheaper to evaluate: repeated work is shared, factors move out of sums,
/// and sums of squares of linear functions collapse to sufficient statistics. Use it before
/// gradient().
Expr optimize_sum(const Expr& terms);

}  // namespace pushforward
