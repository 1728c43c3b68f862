#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "language/syntax.hpp"

namespace pushforward::syntax {

/// Decides what a kCall calls, and puts its arguments in the order of the parameters, with kAbsent
/// for those left out. It does not look inside the arguments.
class CallResolver {
 public:
  explicit CallResolver(const Unit& unit);

  /// Whether the expression is a built-in distribution, or a choice that has one as a branch.
  bool is_distribution(const Expression& expression) const;
  bool is_callable(const std::string& name) const;

  /// A call whose value is used.
  void resolve_value(Expression& call) const;
  /// A call right of `~`: a distribution, or else a function, which must prove to be a kernel.
  void resolve_source(Expression& call) const;

 private:
  bool resolve_function(Expression& call) const;
  bool resolve_probability(Expression& call) const;
  void resolve_ode(Expression& call) const;
  std::vector<std::string> with_functions(std::vector<std::string> names) const;

  const Unit& unit_;
  std::map<std::string, std::size_t> functions_;
  std::vector<std::string> distributions_;
};

/// truncated, censored or ordered, whose first operand is a distribution.
bool wraps_distribution(std::string_view name);

}  // namespace pushforward::syntax
