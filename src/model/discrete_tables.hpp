#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "graph/elimination.hpp"

namespace pushforward {

/// An array of log density terms, evaluated at every combination of the discrete variables that its
/// elements depend on.
///
/// Variables that share no element get one colour and change state together, so the number of
/// copies does not grow with the rows: K for a mixture, K² for the transitions of a chain.
class TermTable {
 public:
  /// `unknown` holds every variable's state, from 0. Nothing if an element depends on too many
  /// variables, or the copies would be too many.
  static std::optional<TermTable> tabulate(const Expr& terms, std::vector<Scope> scopes,
                                           const Expr& unknown,
                                           std::span<const std::uint32_t> states);

  const std::vector<Scope>& scopes() const { return scopes_; }
  /// Copy s has every variable of the first colour in state s, and the rest in state 0. A variable
  /// that shares an element with no other has the first colour.
  const std::vector<Expr>& copies() const { return copies_; }
  /// One element as a factor, if the copies lie end to end from `offset` on.
  FactorTable factor(std::size_t element, std::size_t offset) const;

 private:
  std::vector<Scope> scopes_;
  std::vector<Expr> copies_;
  /// For each variable, how many copies on its next state is.
  std::vector<std::uint32_t> steps_;
};

}  // namespace pushforward
