#include "language/rewrite.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "language/expression_parser.hpp"

namespace pushforward::syntax {
namespace {

bool is_return(const Statement& statement) { return statement.target.text == kResult; }

bool may_return(const Statement& statement) {
  return is_return(statement) ||
         std::any_of(statement.body.begin(), statement.body.end(), may_return) ||
         std::any_of(statement.otherwise.begin(), statement.otherwise.end(), may_return);
}

bool always_returns(const Block& block) {
  return std::any_of(block.begin(), block.end(), [](const Statement& statement) {
    return is_return(statement) ||
           (statement.kind == Statement::Kind::kBranch && always_returns(statement.body) &&
            always_returns(statement.otherwise));
  });
}

void end_in_returns(Block& block, const Function& function, std::size_t depth) {
  const auto first = std::find_if(block.begin(), block.end(), may_return);
  if (first == block.end()) {
    throw Mistake(function.span, function.name + " can end without a `return`");
  }
  if (depth > kMaxNesting) refuse_nesting(first->span);
  if (first->kind == Statement::Kind::kLoop) {
    throw Mistake(first->span, "a loop runs all its steps, so it cannot hold a `return`");
  }
  const bool body_returns = is_return(*first) || always_returns(first->body);
  const bool otherwise_returns = is_return(*first) || always_returns(first->otherwise);
  if (first + 1 != block.end() && body_returns == otherwise_returns) {
    throw Mistake((first + 1)->span,
                  body_returns ? "this comes after the `return`, so it never runs"
                               : "the `if` before this returns only sometimes: give it an `else`");
  }
  if (is_return(*first)) return;
  std::move(first + 1, block.end(),
            std::back_inserter(body_returns ? first->otherwise : first->body));
  block.erase(first + 1, block.end());
  end_in_returns(block.back().body, function, depth + 1);
  end_in_returns(block.back().otherwise, function, depth + 1);
}

}  // namespace

bool alike(const Expression& a, const Expression& b) {
  return a.kind == b.kind && a.number == b.number && a.slot == b.slot && a.text == b.text &&
         a.builtins == b.builtins &&
         std::equal(a.operands.begin(), a.operands.end(), b.operands.begin(), b.operands.end(),
                    alike);
}

std::optional<Offset> as_offset(const Expression& expression, std::span<const Variable> variables) {
  using enum Expression::Kind;
  if (expression.kind == kNumber) return Offset{{}, expression.number};
  if (expression.kind == kName && variables[expression.slot].counts) return Offset{expression.slot};
  if (expression.kind != kChain) return {};
  Offset total;
  for (std::size_t i = 0; i < expression.operands.size(); ++i) {
    const std::string_view sign = i == 0 ? std::string_view("+") : expression.labels[i - 1];
    const auto term = as_offset(expression.operands[i], variables);
    if (!term || (sign != "+" && sign != "-")) return {};
    if (term->counter && (total.counter || sign == "-")) return {};
    if (term->counter) total.counter = term->counter;
    total.shift += sign == "+" ? term->shift : -term->shift;
  }
  return total;
}

void join_subscripts(Expression& index, std::span<const Variable> variables) {
  std::vector<Expression>& inner = index.operands[0].operands;
  if (index.operands[0].kind != Expression::Kind::kIndex ||
      !std::all_of(inner.begin() + 1, inner.end(), [&](const Expression& subscript) {
        return as_offset(subscript, variables).has_value();
      })) {
    return;
  }
  std::vector<Expression> joined = std::move(inner);
  std::move(index.operands.begin() + 1, index.operands.end(), std::back_inserter(joined));
  index.operands = std::move(joined);
}

void fuse_branches(Statement& branch) {
  if (branch.body.size() != 1 || branch.otherwise.size() != 1) return;
  Statement& first = branch.body[0];
  Statement& second = branch.otherwise[0];
  if (first.kind != second.kind || first.kind == Statement::Kind::kLoop ||
      first.kind == Statement::Kind::kBranch || !alike(first.target, second.target)) {
    return;
  }
  Expression choice = compose(
      Expression::Kind::kChoice, branch.span,
      operands_of(std::move(branch.value), std::move(first.value), std::move(second.value)));
  branch = Statement{first.kind, first.span, std::move(first.target), std::move(choice)};
}

void move_returns_last(Function& function) { end_in_returns(function.body, function, 0); }

}  // namespace pushforward::syntax
