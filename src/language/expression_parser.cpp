#include "language/expression_parser.hpp"

#include <algorithm>
#include <optional>
#include <utility>

namespace pushforward::syntax {
namespace {

std::optional<Precedence> infix_precedence(const Token& token) {
  using enum Precedence;
  static constexpr std::pair<std::string_view, Precedence> kOperators[] = {
      {"or", kOr},        {"and", kAnd},       {"<", kComparison},  {"<=", kComparison},
      {">", kComparison}, {">=", kComparison}, {"==", kComparison}, {"!=", kComparison},
      {":", kRange},      {"+", kSum},         {"-", kSum},         {"*", kProduct},
      {"/", kProduct},    {"@", kProduct},     {"%", kProduct},     {"%/%", kProduct},
      {"^", kPower}};
  for (const auto& [symbol, precedence] : kOperators) {
    if (token.is(symbol)) return precedence;
  }
  return {};
}

Precedence tighter(Precedence precedence) { return Precedence(int(precedence) + 1); }

bool ends_subscript(const Token& token) { return token.is(",") || token.is("]"); }

Expression literal(double number, Span span) { return {Expression::Kind::kNumber, span, number}; }

Expression parse_call(TokenStream& tokens, const Token& name) {
  const Token& opening = tokens.take();
  std::vector<Expression> arguments;
  std::vector<std::string> labels;
  while (!tokens.peek().is(")")) {
    labels.emplace_back();
    if (tokens.peek().is_name() && tokens.peek(1).is("=")) {
      labels.back() = tokens.take().text;
      tokens.take();
    }
    arguments.push_back(parse_expression(tokens));
    // Stan sets the value off with a bar: normal_lpdf(y | mu, sigma).
    const bool bar = arguments.size() == 1 && name.text.ends_with('f') && tokens.accept("|");
    if (!bar && !tokens.accept(",")) break;
  }
  tokens.close(opening);
  Expression call = compose_call(std::string(name.text), name.span.through(tokens.last().span),
                                 std::move(arguments));
  call.labels = std::move(labels);
  return call;
}

Expression parse_list(TokenStream& tokens) {
  const Token& opening = tokens.take();
  std::vector<Expression> items;
  while (!tokens.peek().is("]")) {
    items.push_back(parse_expression(tokens));
    if (!tokens.accept(",")) break;
  }
  tokens.close(opening);
  return compose(Expression::Kind::kList, opening.span.through(tokens.last().span),
                 std::move(items));
}

Expression parse_choice(TokenStream& tokens) {
  const Span start = tokens.take().span;
  Expression condition = parse_expression(tokens);
  tokens.expect("then", "in `if c then a else b`");
  Expression first = parse_expression(tokens);
  tokens.expect("else", "in `if c then a else b`");
  Expression second = parse_expression(tokens);
  return compose(Expression::Kind::kChoice, start.through(tokens.last().span),
                 operands_of(std::move(condition), std::move(first), std::move(second)));
}

Expression parse_primary(TokenStream& tokens) {
  const Token& token = tokens.peek();
  if (token.is("[")) return parse_list(tokens);
  if (token.is("if")) return parse_choice(tokens);
  if (tokens.accept("(")) {
    Expression inner = parse_expression(tokens);
    tokens.close(token);
    inner.span = token.span.through(tokens.last().span);
    return inner;
  }
  if (token.kind == Token::Kind::kNumber) return literal(token.number, tokens.take().span);
  if (token.kind == Token::Kind::kString) {
    return {Expression::Kind::kString, tokens.take().span, 0, std::string(token.text)};
  }
  if (tokens.at_new_definition()) tokens.fail_expecting("a value");
  tokens.expect_name("a value");
  return tokens.peek().is("(") ? parse_call(tokens, token) : name_of(token);
}

Expression parse_operand(TokenStream& tokens) {
  const Token& token = tokens.peek();
  if (tokens.accept("+")) return parse_expression(tokens, Precedence::kSign);
  if (tokens.accept("-") || tokens.accept("!") || tokens.accept("not")) {
    Expression operand =
        parse_expression(tokens, token.is("not") ? Precedence::kNot : Precedence::kSign);
    const Span span = token.span.through(operand.span);
    return compose_call(token.is("-") ? "-x" : "not", span, operands_of(std::move(operand)));
  }
  Expression operand = parse_primary(tokens);
  while (true) {
    if (tokens.peek().is("[") && !tokens.peek().starts_line) {
      operand = parse_subscripts(tokens, std::move(operand));
    } else if (tokens.accept("'")) {
      const Span span = operand.span.through(tokens.last().span);
      operand = compose_call("x'", span, operands_of(std::move(operand)));
    } else {
      return operand;
    }
  }
}

/// `a and b` is `if a then b != 0 else 0`, so that it is as lazy as `if`.
Expression logical(bool conjunction, Expression left, Expression right) {
  const Span span = left.span.through(right.span);
  const Span right_span = right.span;
  Expression truth =
      compose_call("!=", right_span, operands_of(std::move(right), literal(0, span)));
  return compose(Expression::Kind::kChoice, span,
                 conjunction ? operands_of(std::move(left), std::move(truth), literal(0, span))
                             : operands_of(std::move(left), literal(1, span), std::move(truth)));
}

/// One node for a whole sum or product, so that its length is not nesting.
Expression parse_chain(TokenStream& tokens, Expression first, Precedence level) {
  const Span start = first.span;
  std::vector<Expression> operands = operands_of(std::move(first));
  std::vector<std::string> operators;
  while (infix_precedence(tokens.peek()) == level) {
    operators.emplace_back(tokens.take().text);
    operands.push_back(parse_expression(tokens, tighter(level)));
  }
  for (std::size_t i = 0; i < operators.size(); ++i) {
    if (operators[i] != "*" || (operands[i].text != "x'" && operands[i + 1].text != "x'")) continue;
    throw Mistake(operands[i].span.through(operands[i + 1].span),
                  "`*` works element by element. Write a @ b for a matrix or dot product, "
                  "outer(a, b) for an outer one, or a * transpose(b) if that is what you mean");
  }
  Expression chain =
      compose(Expression::Kind::kChain, start.through(tokens.last().span), std::move(operands));
  chain.labels = std::move(operators);
  return chain;
}

Expression parse_infix(TokenStream& tokens, Expression left, Precedence level) {
  using enum Precedence;
  if (level == kSum || level == kProduct) return parse_chain(tokens, std::move(left), level);
  const Token& symbol = tokens.take();
  Expression right;
  if (level != kRange || !ends_subscript(tokens.peek())) {
    right = parse_expression(tokens, level == kPower ? kSign : tighter(level));
  }
  if (level == kOr || level == kAnd) {
    return logical(level == kAnd, std::move(left), std::move(right));
  }
  if (infix_precedence(tokens.peek()) == level) {
    throw Mistake(tokens.peek().span,
                  level == kRange
                      ? "a range is first:last, with no step, and a block goes between `{` and `}`"
                      : "comparisons do not chain: write `a < b and b < c`");
  }
  const Span span = left.span.through(tokens.last().span);
  auto operands = operands_of(std::move(left), std::move(right));
  return level == kRange ? compose(Expression::Kind::kRange, span, std::move(operands))
                         : compose_call(std::string(symbol.text), span, std::move(operands));
}

Expression parse_subscript(TokenStream& tokens) {
  const Span start = tokens.peek().span;
  const bool open_start = tokens.accept(":");
  if (ends_subscript(tokens.peek())) return {Expression::Kind::kAbsent, start};
  if (!open_start) return parse_expression(tokens);
  Expression last = parse_expression(tokens, Precedence::kSum);
  return compose(Expression::Kind::kRange, start.through(tokens.last().span),
                 operands_of(literal(1, start), std::move(last)));
}

}  // namespace

Expression parse_expression(TokenStream& tokens, Precedence loosest) {
  const TokenStream::Nested nested(tokens);
  Expression left = parse_operand(tokens);
  for (auto level = infix_precedence(tokens.peek()); level && *level >= loosest;
       level = infix_precedence(tokens.peek())) {
    left = parse_infix(tokens, std::move(left), *level);
  }
  return left;
}

Expression parse_subscripts(TokenStream& tokens, Expression array) {
  const Span start = array.span;
  const Token& opening = tokens.take();
  std::vector<Expression> operands = operands_of(std::move(array));
  do {
    operands.push_back(parse_subscript(tokens));
  } while (tokens.accept(","));
  tokens.close(opening);
  return compose(Expression::Kind::kIndex, start.through(tokens.last().span), std::move(operands));
}

Expression name_of(const Token& token) {
  return {Expression::Kind::kName, token.span, 0, std::string(token.text)};
}

Expression compose(Expression::Kind kind, Span span, std::vector<Expression> operands) {
  Expression node{kind, span};
  for (const Expression& operand : operands) {
    node.height = std::max(node.height, operand.height + 1);
  }
  if (node.height > kMaxNesting) refuse_nesting(span);
  node.operands = std::move(operands);
  return node;
}

Expression compose_call(std::string name, Span span, std::vector<Expression> arguments) {
  Expression call = compose(Expression::Kind::kCall, span, std::move(arguments));
  call.text = std::move(name);
  call.labels.resize(call.operands.size());
  return call;
}

}  // namespace pushforward::syntax
