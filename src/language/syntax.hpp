#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "pushforward/language/script.hpp"

namespace pushforward {
struct Builtin;
}

/// The tree of a model's text. The parser builds it; resolve() and schedule() fill in the rest.
namespace pushforward::syntax {

/// The deepest nesting of brackets, operators and blocks. It keeps every pass within a small stack.
inline constexpr std::size_t kMaxNesting = 100;

struct Span {
  std::size_t offset = 0;
  std::size_t length = 0;

  std::size_t end() const { return offset + length; }
  Span through(Span last) const { return {offset, last.end() - offset}; }
};

/// A mistake in the model, on its way to becoming a ModelError.
struct Mistake : std::exception {
  Mistake(Span where, std::string why, bool limit = false)
      : span(where), cause(std::move(why)), past_limit(limit) {}
  const char* what() const noexcept override { return cause.c_str(); }

  Span span;
  std::string cause;
  /// The loops' steps and the calls in which it happened, innermost first.
  std::vector<std::string> circumstances;
  /// A limit was passed, so running fewer steps at a time is not worth trying.
  bool past_limit;
};

struct Expression {
  enum class Kind : std::uint8_t {
    kAbsent,  ///< A `:` subscript, the open end of a range, or an argument left out.
    kNumber,
    kString,
    kName,
    kList,
    kRange,
    kIndex,   ///< The array, then its subscripts.
    kChain,   ///< Operands joined from left to right by the operators in `labels`.
    kChoice,  ///< if, then, else.
    kCall,    ///< resolve() turns it into one of the following.
    kBuiltin,
    kFunction,      ///< Of Unit::functions[slot].
    kDistribution,  ///< A family, or truncated and its like.
    kProbability,   ///< `text` is lpdf, lcdf, lccdf or cdf; of a distribution, at a value.
    kOde,           ///< Of Unit::functions[slot]: z0, t0, times, three options, further arguments.
  };

  Kind kind = Kind::kAbsent;
  Span span;
  double number = 0;
  /// A name, a string's contents, or what is called.
  std::string text;
  std::vector<Expression> operands;
  /// A call's argument names, empty for a positional argument; or a chain's operators.
  std::vector<std::string> labels;
  std::size_t height = 1;

  /// For a name, its place in Unit::variables.
  std::size_t slot = 0;
  /// What a kBuiltin calls, or a chain's operators.
  std::vector<const Builtin*> builtins;

  bool absent() const { return kind == Kind::kAbsent; }
  /// The name in `x` or in `x[i, j]`.
  const Expression& base() const { return kind == Kind::kIndex ? operands[0] : *this; }
  Expression& base() { return kind == Kind::kIndex ? operands[0] : *this; }
};

/// Simple statements, by their number in the text, in increasing order.
using Leaves = std::vector<std::size_t>;

/// Some statements of a loop's body, which run for all its steps before the next stage starts.
struct Stage {
  Leaves leaves;
  /// A step needs earlier steps, so they cannot run at once.
  bool recurrent = false;
};

struct Statement;
using Block = std::vector<Statement>;

struct Statement {
  enum class Kind : std::uint8_t {
    kData,       ///< `target` is the name, with its shape as subscripts.
    kParameter,  ///< The same, and `value` lists its lower and upper bound.
    kDraw,
    kAssign,  ///< A `return` too, which defines a local named kResult.
    kFactor,
    kLoop,    ///< for `target` in `value`.
    kBranch,  ///< if `value`.
  };

  Kind kind = Kind::kAssign;
  Span span;
  Expression target;
  Expression value;
  Block body;
  Block otherwise;

  /// The simple statements within, or itself, are numbered from `first_leaf` up to `end_leaf`.
  std::size_t first_leaf = 0;
  std::size_t end_leaf = 0;
  /// A loop's plan.
  std::vector<Stage> stages;
};

/// A keyword, so that no variable has this name.
inline constexpr const char* kResult = "return";

struct Variable {
  enum class Kind : std::uint8_t {
    kGlobal,
    kLocalArray,  ///< A function's array that is defined element by element.
    kLocal,       ///< An argument, or a name that one call or one step of a loop defines whole.
    kLoopVariable,
  };

  std::string name;
  Kind kind = Kind::kGlobal;
  /// Where it is first listed or defined.
  Span span;
  bool listed = false;
  bool parameter = false;
  /// It stands left of `~` or `=`.
  bool defined = false;
  /// The variable of a loop over a range.
  bool counts = false;
  /// The offsets of the outermost loops that define elements of a global.
  std::vector<std::size_t> loops;

  bool is_array() const { return kind == Kind::kGlobal || kind == Kind::kLocalArray; }
};

/// What a function does besides computing from its arguments, itself or through others.
struct Effects {
  std::set<std::size_t> globals_read;
  bool draws = false;
  bool adds_factors = false;

  bool operator==(const Effects&) const = default;
};

struct Function {
  std::string name;
  Span span;
  std::vector<Expression> parameters;
  Block body;

  std::size_t result = 0;
  /// The slots of its kLocalArray variables.
  std::vector<std::size_t> arrays;
  Effects effects;
};

struct Unit {
  std::shared_ptr<const SourceText> source;
  Block statements;
  std::vector<Function> functions;
  std::vector<Variable> variables;
  std::vector<IndexUse> index_uses;

  Place place(Span span) const { return {source, span.offset, span.length}; }
  std::string text(Span span) const { return source->text.substr(span.offset, span.length); }
};

// The passes, in order. Each throws Mistake.
Unit parse(std::shared_ptr<const SourceText> source);
/// Finds what each name and call refers to, and puts named arguments in order.
void resolve(Unit& unit);
/// Numbers the simple statements, and splits each loop into stages.
void schedule(Unit& unit);

}  // namespace pushforward::syntax
