// Splits each loop into stages, so that only the statements on a recurrence run step by step: the
// loop distribution of Allen and Kennedy (1987). As each element is defined once, the only
// dependence is of a read on a definition. A read that might come too early keeps its order, so
// that it fails just as it would step by step.
#include <algorithm>
#include <bitset>
#include <map>
#include <numeric>
#include <optional>

#include "language/builtins.hpp"
#include "language/rewrite.hpp"

namespace pushforward::syntax {
namespace {

/// The analysis is cubic in a loop's simple statements. A loop with more runs step by step.
constexpr std::size_t kMostLeaves = 256;
using LeafSet = std::bitset<kMostLeaves>;

/// A definition or a read of a variable.
struct Access {
  std::span<const Expression> subscripts;
  /// The statement that makes it. All the leaves of an `if` or a loop depend on what it reads.
  const Statement* statement = nullptr;
  /// The loops around it, from the one being planned inwards.
  std::vector<const Statement*> loops;
  /// The blocks around it, likewise.
  std::vector<const Block*> blocks;
};

struct Accesses {
  std::vector<Access> definitions;
  std::vector<Access> reads;
};

struct Dependence {
  /// The two cannot be run one after the other, each for all the steps.
  bool tied = false;
  /// It may reach from one step of the loop to another.
  bool carried = false;
};

class Planner {
 public:
  Planner(const Unit& unit, const Statement& loop)
      : unit_(unit), loop_(loop), count_(loop.end_leaf - loop.first_leaf) {}

  std::vector<Stage> plan() {
    if (count_ > kMostLeaves) {
      Leaves all(count_);
      std::iota(all.begin(), all.end(), loop_.first_leaf);
      return {{all, true}};
    }
    needs_.resize(count_);
    carried_.resize(count_);
    collect(loop_.body, {.loops = {&loop_}});
    for (const auto& [slot, accesses] : accesses_) connect(unit_.variables[slot], accesses);
    for (std::size_t leaf = 0; leaf < count_; ++leaf) needs_[leaf].set(leaf);
    for (std::size_t through = 0; through < count_; ++through) {
      for (LeafSet& needed : needs_) {
        if (needed[through]) needed |= needs_[through];
      }
    }
    return stages();
  }

 private:
  void collect(const Block& block, Access where) {
    where.blocks.push_back(&block);
    for (const Statement& statement : block) {
      where.statement = &statement;
      collect_reads(statement.value, where);
      if (statement.kind == Statement::Kind::kDraw || statement.kind == Statement::Kind::kAssign) {
        accesses_[statement.target.base().slot].definitions.push_back(at(statement.target, where));
      }
      Access inside = where;
      if (statement.kind == Statement::Kind::kLoop) inside.loops.push_back(&statement);
      collect(statement.body, inside);
      collect(statement.otherwise, inside);
    }
  }

  /// The access to `x` or `x[...]`. What its subscripts read is collected too.
  Access at(const Expression& reference, Access where) {
    const auto subscripts =
        std::span(reference.operands).subspan(reference.operands.empty() ? 0 : 1);
    for (const Expression& subscript : subscripts) collect_reads(subscript, where);
    where.subscripts = subscripts;
    return where;
  }

  void collect_reads(const Expression& value, const Access& where) {
    using enum Expression::Kind;
    if (value.base().kind == kName) {
      Access read = at(value, where);
      return accesses_[value.base().slot].reads.push_back(std::move(read));
    }
    if (value.kind == kFunction || value.kind == kOde) {
      for (const std::size_t slot : unit_.functions[value.slot].effects.globals_read) {
        accesses_[slot].reads.push_back(where);
      }
    }
    const bool of_data = value.kind == kBuiltin && value.builtins[0]->reading != Reading::kModelled;
    for (const Expression& operand : value.operands) {
      if (of_data && operand.base().kind == kName && unit_.variables[operand.base().slot].listed) {
        at(operand, where);
      } else {
        collect_reads(operand, where);
      }
    }
  }

  void connect(const Variable& variable, const Accesses& accesses) {
    const std::vector<Access>& definitions = accesses.definitions;
    if (definitions.empty()) return;
    if (!variable.is_array()) {  // It lives only as long as one stage's run of the steps.
      for (const Access& other : definitions) add(definitions[0], other, {.tied = true});
      for (const Access& read : accesses.reads) add(definitions[0], read, {.tied = true});
      return;
    }
    for (const Access& read : accesses.reads) {
      const auto source = std::find_if(definitions.begin(), definitions.end(),
                                       [&](const Access& other) { return covers(other, read); });
      if (source != definitions.end()) {
        add(*source, read, {});
        continue;
      }
      for (const Access& definition : definitions) {
        if (!disjoint(definition, read)) add(definition, read, classify(definition, read));
      }
    }
  }

  static bool precedes(const Access& definition, const Access& read) {
    return definition.statement->first_leaf < read.statement->first_leaf;
  }

  /// The read is of just what the definition has always defined earlier in the same step.
  static bool covers(const Access& definition, const Access& read) {
    const std::size_t depth = definition.blocks.size();
    return precedes(definition, read) && read.blocks.size() >= depth &&
           read.blocks[depth - 1] == definition.blocks.back() &&
           read.subscripts.size() >= definition.subscripts.size() &&
           std::equal(definition.subscripts.begin(), definition.subscripts.end(),
                      read.subscripts.begin(), alike);
  }

  /// For each axis on which both count from one origin, how far the definition is ahead.
  std::vector<Offset> gaps(const Access& definition, const Access& read) const {
    std::vector<Offset> found;
    for (std::size_t axis = 0;
         axis < std::min(definition.subscripts.size(), read.subscripts.size()); ++axis) {
      const auto a = as_offset(definition.subscripts[axis], unit_.variables);
      const auto b = as_offset(read.subscripts[axis], unit_.variables);
      if (a && b && a->counter == b->counter) found.push_back({a->counter, a->shift - b->shift});
    }
    return found;
  }

  /// They differ on an axis where nothing changes while this loop runs.
  bool disjoint(const Access& definition, const Access& read) const {
    const auto found = gaps(definition, read);
    return std::any_of(found.begin(), found.end(), [&](const Offset& gap) {
      const auto counts = [&](const Statement* loop) { return loop->target.slot == gap.counter; };
      return gap.shift != 0 && std::none_of(read.loops.begin(), read.loops.end(), counts);
    });
  }

  /// The outermost shared loop in which the two are not in the same step decides.
  Dependence classify(const Access& definition, const Access& read) const {
    const auto found = gaps(definition, read);
    const std::size_t depth = std::min(definition.loops.size(), read.loops.size());
    for (std::size_t level = 0; level < depth && definition.loops[level] == read.loops[level];
         ++level) {
      const auto gap = std::find_if(found.begin(), found.end(), [&](const Offset& offset) {
        return offset.counter == read.loops[level]->target.slot;
      });
      const bool known = gap != found.end();
      if (known && gap->shift == 0) continue;
      return {.tied = !known || !(gap->shift > 0), .carried = level == 0};
    }
    return {.tied = !precedes(definition, read)};
  }

  void add(const Access& definition, const Access& read, Dependence dependence) {
    const std::size_t from = definition.statement->first_leaf - loop_.first_leaf;
    for (std::size_t leaf = read.statement->first_leaf; leaf < read.statement->end_leaf; ++leaf) {
      const std::size_t to = leaf - loop_.first_leaf;
      needs_[to].set(from);
      if (dependence.tied) needs_[from].set(to);
      if (dependence.carried) carried_[to].set(from);
    }
  }

  /// The groups of leaves that need each other, each after all that it needs, else in text order.
  std::vector<Stage> stages() const {
    std::vector<LeafSet> groups(count_);
    for (std::size_t leaf = 0; leaf < count_; ++leaf) {
      for (std::size_t other = 0; other < count_; ++other) {
        groups[leaf][other] = needs_[leaf][other] && needs_[other][leaf];
      }
    }
    std::vector<Stage> result;
    for (LeafSet done; done.count() < count_;) {
      std::size_t next = 0;
      while (done[next] || (needs_[next] & ~done & ~groups[next]).any()) ++next;
      Stage& stage = result.emplace_back();
      for (std::size_t leaf = 0; leaf < count_; ++leaf) {
        if (!groups[next][leaf]) continue;
        stage.leaves.push_back(loop_.first_leaf + leaf);
        stage.recurrent = stage.recurrent || (carried_[leaf] & groups[next]).any();
      }
      done |= groups[next];
    }
    return result;
  }

  const Unit& unit_;
  const Statement& loop_;
  std::size_t count_;
  std::map<std::size_t, Accesses> accesses_;
  /// For each leaf, counted from the loop's first: those that it needs, and those that it may need
  /// from other steps.
  std::vector<LeafSet> needs_;
  std::vector<LeafSet> carried_;
};

std::size_t schedule_block(const Unit& unit, Block& block, std::size_t next_leaf) {
  using enum Statement::Kind;
  for (Statement& statement : block) {
    statement.first_leaf = next_leaf;
    if (statement.kind != kLoop && statement.kind != kBranch) ++next_leaf;
    next_leaf = schedule_block(unit, statement.body, next_leaf);
    next_leaf = schedule_block(unit, statement.otherwise, next_leaf);
    statement.end_leaf = next_leaf;
    if (statement.kind == kLoop) statement.stages = Planner(unit, statement).plan();
  }
  return next_leaf;
}

}  // namespace

void schedule(Unit& unit) {
  schedule_block(unit, unit.statements, 0);
  for (Function& function : unit.functions) schedule_block(unit, function.body, 0);
}

}  // namespace pushforward::syntax
