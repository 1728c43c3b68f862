#include "language/interpreter.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace pushforward::syntax {
namespace {

/// Statements, expressions and calls within each other. It keeps the stack under a megabyte, and
/// allows about a hundred recursive calls.
constexpr std::size_t kMaxDepth = 400;

std::size_t element_limit(const Unit& unit, const Data& data, std::size_t least) {
  std::size_t given = 0;
  for (const Variable& variable : unit.variables) {
    const auto found = variable.listed ? data.find(variable.name) : data.end();
    if (found != data.end()) given += found->second.size();
  }
  return std::max(least, 2 * given);
}

}  // namespace

Interpreter::Interpreter(const Unit& unit, const Data& data, const BindOptions& options)
    : unit_(unit),
      data_(data),
      options_(options),
      max_elements_(element_limit(unit, data, options.max_elements)),
      builder_(max_elements_),
      globals_(unit.variables.size()),
      recursions_(unit.functions.size()) {}

Story Interpreter::run() && {
  try {
    Steps once(1);
    execute(unit_.statements, once, nullptr);
  } catch (Mistake& mistake) {
    if (matrix_times_ && mistake.cause.find("shape") != std::string::npos) {
      mistake.cause += fmt::format(
          ". The `*` at {} works element by element: the matrix product "
          "is `@`",
          unit_.place(*matrix_times_).brief());
    }
    throw;
  }
  return std::move(builder_).finish();
}

void Interpreter::check_depth(Span span) const {
  if (depth_ <= kMaxDepth) return;
  throw Mistake(span,
                fmt::format("calls and expressions are nested more than {} deep, the "
                            "limit. Recursion must end soon, on a condition that is "
                            "known from the data",
                            kMaxDepth),
                true);
}

Mistake Interpreter::placed(Span span, const InputError& error) {
  return {span, error.what(), dynamic_cast<const SizeError*>(&error) != nullptr};
}

void Interpreter::check_statements(std::size_t count, Span span) const {
  if (statements_run_ + count <= options_.max_statements) return;
  throw Mistake(span,
                fmt::format("this runs more than {} statements one by one, the limit. "
                            "Only a loop whose steps are independent runs them at once",
                            options_.max_statements),
                true);
}

void Interpreter::check_effects_allowed(Span span) const {
  if (effects_barred_.empty()) return;
  throw Mistake(span, fmt::format("`~` and `factor` cannot run within {}", effects_barred_));
}

std::size_t Interpreter::statement_number(Span span) {
  const std::size_t next = statement_numbers_.size() + 1;
  return statement_numbers_.try_emplace({activation_.path, span.offset}, next).first->second;
}

}  // namespace pushforward::syntax
