#pragma once

#include <string>
#include <vector>

#include "language/tokens.hpp"

namespace pushforward::syntax {

/// From the loosest binding to the tightest.
enum class Precedence { kOr, kAnd, kNot, kComparison, kRange, kSum, kProduct, kSign, kPower };

/// Takes an expression whose operators bind at least as tightly as `loosest`.
Expression parse_expression(TokenStream& tokens, Precedence loosest = Precedence::kOr);
/// Takes `[i, j]` after an array.
Expression parse_subscripts(TokenStream& tokens, Expression array);

Expression name_of(const Token& token);
/// A node over some operands. It refuses to grow taller than kMaxNesting.
Expression compose(Expression::Kind kind, Span span, std::vector<Expression> operands);
/// name(arguments), with no named argument.
Expression compose_call(std::string name, Span span, std::vector<Expression> arguments);

/// The expressions as a vector, without the copies that a braced list would make.
template <typename... Parts>
std::vector<Expression> operands_of(Parts... parts) {
  std::vector<Expression> operands;
  (operands.push_back(std::move(parts)), ...);
  return operands;
}

}  // namespace pushforward::syntax
