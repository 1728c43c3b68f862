#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "language/syntax.hpp"

/// Comparisons and rewrites of the tree, which keep its meaning.
namespace pushforward::syntax {

/// Whether two resolved expressions are written alike.
bool alike(const Expression& a, const Expression& b);

/// An expression that is a number, or a loop's counter plus a number.
struct Offset {
  std::optional<std::size_t> counter;
  double shift = 0;
};
std::optional<Offset> as_offset(const Expression& expression, std::span<const Variable> variables);

/// x[i][j] becomes x[i, j], where i is plainly one number, so that it reads no more than it needs.
void join_subscripts(Expression& index, std::span<const Variable> variables);

/// Moves what follows `if c { return a }` into its `else`, so that every path ends in a return and
/// a return can be an ordinary definition. Throws Mistake where that cannot be done.
void move_returns_last(Function& function);

/// `if c { x ~ a } else { x ~ b }` becomes `x ~ if c then a else b`, which also works when c is
/// random. Likewise for `=` and `factor`.
void fuse_branches(Statement& branch);

}  // namespace pushforward::syntax
