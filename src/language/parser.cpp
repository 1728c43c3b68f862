#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <utility>

#include "language/advice.hpp"
#include "language/expression_parser.hpp"

namespace pushforward::syntax {
namespace {

bool is_bound(const Token& token) {
  return token.is("<") || token.is("<=") || token.is(">") || token.is(">=");
}

bool is_declarable(const Expression& expression) {
  return expression.base().kind == Expression::Kind::kName;
}

/// The inverse of a link function that BUGS allows on the left of `<-`, or nothing.
std::string_view inverse_link(std::string_view link) {
  constexpr std::pair<std::string_view, std::string_view> kLinks[] = {
      {"logit", "inv_logit"}, {"log", "exp"}, {"probit", "Phi"}, {"cloglog", "inv_cloglog"}};
  for (const auto& [name, inverse] : kLinks) {
    if (name == link) return inverse;
  }
  return {};
}

class Parser {
 public:
  explicit Parser(Unit& unit) : unit_(unit), tokens_(unit.source->text) {}

  void run() {
    while (skip_semicolons().kind != Token::Kind::kEnd) {
      if (tokens_.peek().is("fn")) {
        unit_.functions.push_back(function());
      } else if (at_word("data") || at_word("param")) {
        declarations();
      } else {
        unit_.statements.push_back(statement());
      }
      end_statement();
    }
  }

 private:
  const Token& skip_semicolons() {
    while (tokens_.peek().is(";")) tokens_.take();
    return tokens_.peek();
  }

  /// `data`, `param` and `factor` are keywords only where they are not being defined.
  bool at_word(std::string_view word) const {
    const Token& next = tokens_.peek(1);
    const bool indexed = next.is("[") && next.span.offset == tokens_.peek().span.end();
    return tokens_.peek().is_name(word) && !next.is("~") && !next.is("=") && !indexed;
  }

  void end_statement() const {
    const Token& next = tokens_.peek();
    if (next.starts_line || next.is(";") || next.is("}") || tokens_.last().is("}")) return;
    tokens_.fail_expecting("the end of the statement");
  }

  Span since(const Token& first) const { return first.span.through(tokens_.last().span); }

  void declarations() {
    const Token& keyword = tokens_.take();
    if (tokens_.peek().is("{")) refuse_statement(keyword);
    do {
      Statement declared = keyword.text == "data" ? data_item() : parameter_item();
      known_.insert(declared.target.base().text);
      unit_.statements.push_back(std::move(declared));
    } while (tokens_.accept(","));
    if (tokens_.peek().is_name() && !tokens_.peek().starts_line) {
      tokens_.fail_expecting("a comma between names, which have no types");
    }
  }

  Statement data_item() {
    if (tokens_.at_new_definition()) tokens_.fail_expecting("a name");
    Expression name = name_of(tokens_.expect_name("a name"));
    if (tokens_.peek().is("[")) name = parse_subscripts(tokens_, std::move(name));
    if (is_bound(tokens_.peek())) {
      throw Mistake(tokens_.peek().span,
                    "data takes no bounds: it is checked against the distributions that use it");
    }
    return {Statement::Kind::kData, name.span, std::move(name)};
  }

  /// `x`, `x[K] > a`, `a < x` or `a < x < b`.
  Statement parameter_item() {
    const Token& first = tokens_.peek();
    std::vector<Expression> terms = operands_of(parse_expression(tokens_, Precedence::kSum));
    std::string signs;
    while (is_bound(tokens_.peek())) {
      signs += tokens_.take().text[0];
      terms.push_back(parse_expression(tokens_, Precedence::kSum));
    }
    const bool first_is_new = is_declarable(terms[0]) && !known_.contains(terms[0].base().text);
    const bool second =
        terms.size() == 3 || (terms.size() == 2 && !first_is_new && is_declarable(terms[1]));
    if (terms.size() > 3 || signs == "<>" || signs == "><" || !is_declarable(terms[second]) ||
        tokens_.peek().is("=") || tokens_.peek().is("~") || tokens_.peek().is("in")) {
      throw Mistake(since(first),
                    "a param is written as in `param mu, sigma > 0, beta[K], 0 < p < 1`. A name "
                    "with a prior needs only its `~`");
    }
    std::vector<Expression> bounds(2);
    const std::size_t before = signs.starts_with('<') ? 0 : 1;
    if (second) bounds[before] = std::move(terms[0]);
    if (terms.size() > 1U + second) bounds[1 - before] = std::move(terms.back());
    return {Statement::Kind::kParameter, since(first), std::move(terms[second]),
            compose(Expression::Kind::kList, since(first), std::move(bounds))};
  }

  Function function() {
    tokens_.take();
    const Token& name = tokens_.expect_name("the function's name");
    Function result{std::string(name.text), name.span};
    const Token& opening = tokens_.peek();
    tokens_.expect("(", "and the function's arguments");
    while (!tokens_.peek().is(")")) {
      result.parameters.push_back(name_of(tokens_.expect_name("an argument's name")));
      if (!tokens_.accept(",")) break;
    }
    tokens_.close(opening);
    in_function_ = true;
    if (tokens_.peek().is("=")) {
      result.body.push_back(return_statement());
    } else {
      result.body = block();
    }
    in_function_ = false;
    return result;
  }

  /// Statements between braces, or one without.
  Block block() {
    const TokenStream::Nested nested(tokens_);
    const Token& opening = tokens_.peek();
    Block statements;
    if (!tokens_.accept("{")) {
      statements.push_back(statement());
      return statements;
    }
    while (!skip_semicolons().is("}")) {
      if (tokens_.peek().kind == Token::Kind::kEnd) {
        throw Mistake(opening.span, "this `{` is not closed: a `}` is missing");
      }
      statements.push_back(statement());
      end_statement();
    }
    tokens_.take();
    return statements;
  }

  Statement statement() {
    const Token& first = tokens_.peek();
    if (first.is("for")) return loop();
    if (first.is("if")) return branch();
    if (first.is("return")) return return_statement();
    if (first.is("fn") || at_word("data") || at_word("param")) {
      throw Mistake(first.span, fmt::format("`{}` belongs outside every block", first.text));
    }
    const bool stan_target = first.is_name("target") && tokens_.peek(1).is("+=");
    if (!stan_target && !at_word("factor")) return definition();
    tokens_.take();
    tokens_.accept("+=");
    Expression terms = parse_expression(tokens_);
    return {Statement::Kind::kFactor, since(first), {}, std::move(terms)};
  }

  Statement loop() {
    const Token& first = tokens_.take();
    const Token& opening = tokens_.peek();
    const bool bracketed = tokens_.accept("(");
    Expression variable = name_of(tokens_.expect_name("the loop's variable"));
    if (!tokens_.accept("in")) tokens_.fail_expecting("`in`, as in `for i in 1:N`");
    Expression values = parse_expression(tokens_);
    if (bracketed) tokens_.close(opening);
    return {Statement::Kind::kLoop, since(first), std::move(variable), std::move(values), block()};
  }

  Statement branch() {
    const Token& first = tokens_.take();
    Expression condition = parse_expression(tokens_);
    if (tokens_.peek().is("=")) tokens_.fail_expecting("`{`");
    tokens_.accept("then");
    Statement result{Statement::Kind::kBranch, since(first), {}, std::move(condition), block()};
    if (tokens_.peek(1).is("else")) tokens_.accept(";");
    if (tokens_.accept("else")) result.otherwise = block();
    return result;
  }

  Statement return_statement() {
    const Token& first = tokens_.take();
    if (!in_function_) throw Mistake(first.span, "`return` belongs in a function");
    Expression value = parse_expression(tokens_);
    return {Statement::Kind::kAssign,
            since(first),
            {Expression::Kind::kName, first.span, 0, kResult},
            std::move(value)};
  }

  Statement definition() {
    const Token& first = tokens_.peek();
    if (!first.is_name()) refuse_statement(first);
    const std::string_view link = tokens_.peek(1).is("(") ? inverse_link(first.text) : "";
    if (!link.empty()) tokens_.take();
    const Token& opening = link.empty() ? first : tokens_.take();
    Expression defined = target();
    if (!link.empty()) tokens_.close(opening);

    const bool draws = tokens_.accept("~");
    if (draws && !link.empty()) {
      throw Mistake(since(first),
                    fmt::format("only a name is drawn: write `x ~ ...` and then `{} = {}(x)`",
                                defined.base().text, link));
    }
    if (!draws && !accept_assignment()) refuse_statement(first);
    Expression value = parse_expression(tokens_);
    if (draws) value = with_truncation(std::move(value));
    if (!link.empty()) {
      value = compose_call(std::string(link), since(first), operands_of(std::move(value)));
    }
    if (!in_function_) known_.insert(defined.base().text);
    return {draws ? Statement::Kind::kDraw : Statement::Kind::kAssign, since(first),
            std::move(defined), std::move(value)};
  }

  /// `x`, `x[i, j]`, or `x[i][j]`, which means the same.
  Expression target() {
    Expression result = name_of(tokens_.expect_name("a name"));
    if (!tokens_.peek().is("[")) return result;
    result = parse_subscripts(tokens_, std::move(result));
    while (tokens_.peek().is("[")) {
      if (std::any_of(result.operands.begin(), result.operands.end(), [](const Expression& part) {
            return part.absent() || part.kind == Expression::Kind::kRange;
          })) {
        throw Mistake(tokens_.peek().span, "on the left, write the indices together: x[i, j]");
      }
      Expression more = parse_subscripts(tokens_, {});
      std::move(more.operands.begin() + 1, more.operands.end(),
                std::back_inserter(result.operands));
      result.span = result.span.through(tokens_.last().span);
    }
    return result;
  }

  bool accept_assignment() {
    if (!tokens_.peek().is("<") || !tokens_.peek(1).is("-")) return tokens_.accept("=");
    return tokens_.accept("<") && tokens_.accept("-");
  }

  /// Takes Stan's T[a, b] or BUGS's T(a, b), if it follows.
  Expression with_truncation(Expression source) {
    const Token& opening = tokens_.peek(1);
    if (tokens_.peek().starts_line || !(opening.is("[") || opening.is("("))) return source;
    if (tokens_.peek().is_name("I")) {
      throw Mistake(tokens_.peek().span, "write truncated(m, lower=, upper=) or censored(...)");
    }
    if (!tokens_.peek().is_name("T")) return source;
    tokens_.take();
    tokens_.take();
    Expression lower = tokens_.peek().is(",") ? Expression() : parse_expression(tokens_);
    tokens_.expect(",", "between the bounds");
    const bool open = tokens_.peek().is("]") || tokens_.peek().is(")");
    Expression upper = open ? Expression() : parse_expression(tokens_);
    tokens_.close(opening);
    const Span span = source.span.through(tokens_.last().span);
    return compose_call("truncated", span,
                        operands_of(std::move(source), std::move(lower), std::move(upper)));
  }

  [[noreturn]] void refuse_statement(const Token& first) const {
    std::string advice = advice_on_statement(first.text);
    if (advice.empty()) advice = advice_on_symbol(tokens_.peek().text);
    if (advice.empty() && tokens_.peek().is("(")) advice = advice_on_call(first.text);
    if (advice.empty() && in_function_) advice = ". A function gives its result with `return`";
    if (advice.empty() && first.is_name() && tokens_.peek().is_name()) {
      const std::string keywords[] = {"data", "param", "for", "fn", "factor"};
      advice = advice_on_spelling(first.text, keywords);
    }
    throw Mistake(first.span,
                  "expected a statement, such as `x ~ normal(0, 1)` or `x = 1`" + advice);
  }

  Unit& unit_;
  TokenStream tokens_;
  bool in_function_ = false;
  /// The names declared or defined so far, which tell `param b > a` from `param a < b`.
  std::set<std::string> known_;
};

}  // namespace

Unit parse(std::shared_ptr<const SourceText> source) {
  Unit unit{std::move(source)};
  Parser(unit).run();
  return unit;
}

}  // namespace pushforward::syntax
