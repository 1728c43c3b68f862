#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>
#include <numbers>
#include <optional>
#include <set>
#include <utility>

#include "language/advice.hpp"
#include "language/builtins.hpp"
#include "language/call_resolver.hpp"
#include "language/rewrite.hpp"

namespace pushforward::syntax {
namespace {

std::optional<double> named_constant(std::string_view name) {
  if (name == "pi") return std::numbers::pi;
  if (name == "inf") return std::numeric_limits<double>::infinity();
  if (name == "true" || name == "false") return name == "true";
  return {};
}

/// Whether computing `value` needs the very elements that `target` stands for.
bool needs(const Expression& value, const Expression& target) {
  if (alike(value, target)) return true;
  if (value.kind == Expression::Kind::kBuiltin &&
      value.builtins[0]->reading != Reading::kModelled) {
    return false;
  }
  return std::any_of(value.operands.begin(), value.operands.end(),
                     [&](const Expression& operand) { return needs(operand, target); });
}

void note_index_uses(const Expression& indexed, Unit& unit) {
  const auto is_global = [&](const Expression& name) {
    return name.kind == Expression::Kind::kName &&
           unit.variables[name.slot].kind == Variable::Kind::kGlobal;
  };
  for (std::size_t axis = 0; is_global(indexed.base()) && axis + 1 < indexed.operands.size();
       ++axis) {
    const Expression& index = indexed.operands[axis + 1].base();
    if (!is_global(index) || !unit.variables[index.slot].listed) continue;
    const IndexUse use{indexed.base().text, axis, index.text};
    if (std::count(unit.index_uses.begin(), unit.index_uses.end(), use) == 0) {
      unit.index_uses.push_back(use);
    }
  }
}

class Resolver {
 public:
  explicit Resolver(Unit& unit) : unit_(unit), calls_(unit), callers_(unit.functions.size()) {}

  void run() {
    declare_arrays(unit_.statements, globals_, false);
    resolve_block(unit_.statements);
    for (Function& function : unit_.functions) resolve_function(function);
    spread_effects();
    for (const auto& [slot, span] : kernels_) {
      if (unit_.functions[slot].effects.draws) continue;
      throw Mistake(span, fmt::format("{} has no `~` in its body, so it is a map, not a kernel: "
                                      "write `=`",
                                      unit_.functions[slot].name));
    }
  }

 private:
  using Scope = std::map<std::string, std::size_t>;

  std::size_t declare(Scope& scope, const Expression& name, Variable::Kind kind) {
    const auto [entry, fresh] = scope.try_emplace(name.text, unit_.variables.size());
    if (fresh) unit_.variables.push_back({name.text, kind, name.span});
    return entry->second;
  }

  /// Arrays are visible throughout their model or function. Other names, from their definition on.
  void declare_arrays(const Block& block, Scope& scope, bool in_loop) {
    using enum Statement::Kind;
    for (const Statement& statement : block) {
      declare_arrays(statement.body, scope, in_loop || statement.kind == kLoop);
      declare_arrays(statement.otherwise, scope, in_loop);
      if (statement.kind == kFactor || statement.kind == kLoop || statement.kind == kBranch)
        continue;
      const Expression& name = statement.target.base();
      const bool indexed = statement.target.kind == Expression::Kind::kIndex;
      if (function_ == nullptr && (indexed || !in_loop || statement.kind != kAssign)) {
        declare(scope, name, Variable::Kind::kGlobal);
      } else if (!indexed) {
        whole_names_.try_emplace(name.text, name.span);
      } else if (!scope.contains(name.text)) {
        function_->arrays.push_back(declare(scope, name, Variable::Kind::kLocalArray));
      }
    }
  }

  void resolve_function(Function& function) {
    function_ = &function;
    scopes_.assign(1, {});
    whole_names_.clear();
    for (Expression& parameter : function.parameters) {
      if (scopes_[0].contains(parameter.text)) {
        throw Mistake(parameter.span, "two arguments are named " + parameter.text);
      }
      parameter.slot = declare(scopes_[0], parameter, Variable::Kind::kLocal);
    }
    move_returns_last(function);
    declare_arrays(function.body, scopes_[0], false);
    resolve_block(function.body);
    function.result = scopes_[0].at(kResult);
  }

  void resolve_block(Block& block) {
    for (Statement& statement : block) resolve_statement(statement);
  }

  void resolve_statement(Statement& statement) {
    using enum Statement::Kind;
    if (statement.kind == kAssign && statement.target.text == kResult &&
        calls_.is_distribution(statement.value)) {
      statement.kind = kDraw;
    }
    if (statement.kind == kDraw) {
      resolve_drawn(statement.value);
    } else {
      resolve_value(statement.value);
    }
    if (function_ != nullptr) {
      if (statement.kind == kDraw) function_->effects.draws = true;
      if (statement.kind == kFactor) function_->effects.adds_factors = true;
    }
    if (statement.kind == kLoop) {
      resolve_loop(statement);
    } else if (statement.kind == kBranch) {
      resolve_block(statement.body);
      resolve_block(statement.otherwise);
      fuse_branches(statement);
    } else if (statement.kind != kFactor) {
      resolve_target(statement);
    }
  }

  void resolve_loop(Statement& loop) {
    const auto shadowed = find_local(loop.target.text);
    if (shadowed && unit_.variables[*shadowed].kind == Variable::Kind::kLoopVariable) {
      throw Mistake(loop.target.span, loop.target.text + " already counts an enclosing loop");
    }
    if (scopes_.empty()) outermost_loop_ = loop.span.offset;
    loop.target.slot = declare(scopes_.emplace_back(), loop.target, Variable::Kind::kLoopVariable);
    unit_.variables[loop.target.slot].counts = loop.value.kind == Expression::Kind::kRange;
    resolve_block(loop.body);
    scopes_.pop_back();
  }

  void resolve_target(Statement& statement) {
    Expression& name = statement.target.base();
    const bool indexed = statement.target.kind == Expression::Kind::kIndex;
    for (std::size_t i = 1; i < statement.target.operands.size(); ++i) {
      resolve_value(statement.target.operands[i]);
    }
    if (const auto local = find_local(name.text)) {
      name.slot = *local;
    } else if (function_ == nullptr && globals_.contains(name.text)) {
      name.slot = globals_.at(name.text);
    } else {
      name.slot = declare(scopes_.back(), name, Variable::Kind::kLocal);
    }
    Variable& variable = unit_.variables[name.slot];
    if (variable.kind == Variable::Kind::kLoopVariable || (indexed && !variable.is_array())) {
      refuse_second(name, variable, "Each element is defined once");
    }
    if (needs(statement.value, statement.target)) {
      throw Mistake(
          statement.target.span,
          fmt::format("{} is used before it is defined, in its own definition{}",
                      unit_.text(statement.target.span),
                      variable.listed
                          ? ". The data's values as plain numbers are observed(" + name.text + ")"
                          : advice_on_symbol("+=")));
    }
    note_definition(statement, variable);
  }

  void note_definition(const Statement& statement, Variable& variable) const {
    using enum Statement::Kind;
    const Expression& name = statement.target.base();
    if (variable.parameter) {
      refuse_second(name, variable,
                    "A param has a flat prior. To give it another, drop it from `param` and write "
                    "only its `~`, with truncated(m, lower=, upper=) for bounds");
    }
    if (statement.kind == kData || statement.kind == kParameter) {
      if (variable.listed || variable.defined) {
        refuse_second(name, variable, "`data` or `param` names it once, before any other use");
      }
      (statement.kind == kData ? variable.listed : variable.parameter) = true;
      return;
    }
    variable.defined = true;
    if (variable.kind == Variable::Kind::kGlobal && !scopes_.empty()) {
      variable.loops.push_back(outermost_loop_);
    }
  }

  [[noreturn]] void refuse_second(const Expression& name, const Variable& variable,
                                  std::string_view advice) const {
    throw Mistake(name.span, fmt::format("{} is defined twice: first at {}. {}", name.text,
                                         unit_.place(variable.span).brief(), advice));
  }

  /// The right side of `~`.
  void resolve_drawn(Expression& source) {
    if (source.kind == Expression::Kind::kChoice) {
      resolve_value(source.operands[0]);
      resolve_drawn(source.operands[1]);
      return resolve_drawn(source.operands[2]);
    }
    calls_.resolve_source(source);
    if (source.kind == Expression::Kind::kFunction) kernels_.emplace_back(source.slot, source.span);
    resolve_operands(source);
  }

  void resolve_distribution(Expression& source) {
    calls_.resolve_source(source);
    if (source.kind == Expression::Kind::kFunction) {
      throw Mistake(source.span, "expected a built-in distribution here, not a function");
    }
    resolve_operands(source);
  }

  void resolve_value(Expression& value) {
    using enum Expression::Kind;
    if (value.kind == kName) return resolve_name(value);
    if (value.kind == kString) throw Mistake(value.span, "only density(\"file\") takes a string");
    if (value.kind == kCall) calls_.resolve_value(value);
    if (value.kind == kChain) {
      for (const std::string& symbol : value.labels) value.builtins.push_back(find_builtin(symbol));
    }
    resolve_operands(value);
  }

  void resolve_operands(Expression& value) {
    using enum Expression::Kind;
    if (function_ != nullptr && (value.kind == kFunction || value.kind == kOde)) {
      callers_[value.slot].insert(function_);
    }
    if (value.kind == kDistribution && value.text == "density") return;
    const bool wraps = value.kind == kProbability ||
                       (value.kind == kDistribution && wraps_distribution(value.text));
    if (wraps) resolve_distribution(value.operands[0]);
    for (std::size_t i = wraps ? 1 : 0; i < value.operands.size(); ++i) {
      resolve_value(value.operands[i]);
    }
    if (value.kind != kIndex) return;
    join_subscripts(value, unit_.variables);
    note_index_uses(value, unit_);
  }

  std::optional<std::size_t> find_local(const std::string& name) const {
    for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
      if (const auto found = scope->find(name); found != scope->end()) return found->second;
    }
    return {};
  }

  void resolve_name(Expression& name) {
    if (const auto local = find_local(name.text)) {
      name.slot = *local;
    } else if (const auto global = globals_.find(name.text); global != globals_.end()) {
      name.slot = global->second;
      if (function_ != nullptr) function_->effects.globals_read.insert(name.slot);
    } else if (const auto constant = named_constant(name.text)) {
      name = {Expression::Kind::kNumber, name.span, *constant};
    } else {
      refuse_unknown(name);
    }
  }

  [[noreturn]] void refuse_unknown(const Expression& name) const {
    if (const auto other = whole_names_.find(name.text); other != whole_names_.end()) {
      const std::string where = unit_.place(other->second).brief();
      if (other->second.offset > name.span.offset) {
        throw Mistake(name.span,
                      fmt::format("{} is used before it is defined, at {}", name.text, where));
      }
      throw Mistake(name.span, fmt::format("the {0} of {1} belongs to one step of its loop. To "
                                           "keep each step's value, define {0}[i] there",
                                           name.text, where));
    }
    std::vector<std::string> visible;
    for (const Scope& scope : scopes_) {
      for (const auto& [text, slot] : scope) visible.push_back(text);
    }
    for (const auto& [text, slot] : globals_) visible.push_back(text);
    std::string advice = advice_on_spelling(name.text, visible);
    if (advice.empty()) advice = ". If it comes from the data, list it under `data`";
    if (calls_.is_callable(name.text)) advice += fmt::format(". {}(...) is a function", name.text);
    throw Mistake(name.span, fmt::format("unknown name {}{}", name.text, advice));
  }

  /// A function does whatever the functions that it calls do.
  void spread_effects() {
    std::set<Function*> changed;
    for (Function& function : unit_.functions) changed.insert(&function);
    while (!changed.empty()) {
      const Function& callee = *changed.extract(changed.begin()).value();
      for (Function* caller : callers_[&callee - unit_.functions.data()]) {
        Effects effects = caller->effects;
        effects.draws = effects.draws || callee.effects.draws;
        effects.adds_factors = effects.adds_factors || callee.effects.adds_factors;
        effects.globals_read.insert(callee.effects.globals_read.begin(),
                                    callee.effects.globals_read.end());
        if (std::exchange(caller->effects, effects) != effects) changed.insert(caller);
      }
    }
  }

  Unit& unit_;
  CallResolver calls_;
  Scope globals_;
  /// The function's own scope if there is one, then one for each enclosing loop.
  std::vector<Scope> scopes_;
  /// The names that this function, or the model's loops, define whole.
  std::map<std::string, Span> whole_names_;
  Function* function_ = nullptr;
  std::size_t outermost_loop_ = 0;
  std::vector<std::set<Function*>> callers_;
  /// The functions that stand right of `~`, and where.
  std::vector<std::pair<std::size_t, Span>> kernels_;
};

}  // namespace

void resolve(Unit& unit) { Resolver(unit).run(); }

}  // namespace pushforward::syntax
