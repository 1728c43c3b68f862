// The Interpreter's loops and branches.
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <iterator>

#include "language/interpreter.hpp"

namespace pushforward::syntax {
namespace {

/// The stages of a loop, with only the given leaves.
std::vector<Stage> restrict_stages(const std::vector<Stage>& stages, const Leaves* only) {
  if (only == nullptr) return stages;
  std::vector<Stage> kept;
  for (const Stage& stage : stages) {
    Leaves shared;
    std::set_intersection(stage.leaves.begin(), stage.leaves.end(), only->begin(), only->end(),
                          std::back_inserter(shared));
    if (!shared.empty()) kept.push_back({std::move(shared), stage.recurrent});
  }
  return kept;
}

bool defines_only_locals(const Block& block, const Unit& unit) {
  return std::all_of(block.begin(), block.end(), [&](const Statement& statement) {
    using enum Statement::Kind;
    if (statement.kind == kAssign) return !unit.variables[statement.target.base().slot].is_array();
    return (statement.kind == kBranch || statement.kind == kLoop) &&
           defines_only_locals(statement.body, unit) &&
           defines_only_locals(statement.otherwise, unit);
  });
}

/// Gives `steps` the locals that its two branches have defined.
template <typename Join>
void join_locals(const std::array<Steps, 2>& branches, Steps& steps, const Join& join) {
  for (const auto& [slot, value] : branches[1].locals()) steps.bind(slot, {});
  for (const auto& [slot, value] : branches[0].locals()) {
    const auto other = branches[1].locals().find(slot);
    const bool in_both = value && other != branches[1].locals().end() && other->second;
    steps.bind(slot, in_both ? join(value, other->second) : Tensor());
  }
}

void check_steps(double steps, std::size_t limit) {
  if (steps <= double(limit)) return;
  throw SizeError(
      fmt::format("this loop is too large: it has {} steps, and the limit is {}", steps, limit));
}

/// Whether it is computed from numbers and inputs alone.
bool is_fixed(const Expression& expression, const Unit& unit) {
  using enum Expression::Kind;
  if (expression.kind == kName) {
    return unit.variables[expression.slot].listed && !unit.variables[expression.slot].defined;
  }
  return expression.kind != kFunction && expression.kind != kOde &&
         std::all_of(expression.operands.begin(), expression.operands.end(),
                     [&](const Expression& operand) { return is_fixed(operand, unit); });
}

void check_single(const Tensor& condition) {
  if (condition.size() == 1) return;
  throw InputError("this condition must be one number, not of shape " +
                   describe(condition.shape()));
}

}  // namespace

/// The values that a loop's variable takes, within each of the outer steps.
class Interpreter::Course {
 public:
  Course(Interpreter& interpreter, const Statement& statement, const Steps& outer_steps)
      : loop(statement), outer(outer_steps) {
    const Expression& values = loop.value;
    std::vector<double> lengths(outer.count());
    if (values.kind == Expression::Kind::kRange) {
      first_ = interpreter.evaluate_integer(values.operands[0], outer, "a loop's range");
      const Tensor last = interpreter.evaluate_integer(values.operands[1], outer, "a loop's range");
      for (std::size_t i = 0; i < lengths.size(); ++i) {
        lengths[i] = std::max(0.0, in_step(last, i) - in_step(first_, i) + 1);
      }
    } else {
      list_ = interpreter.evaluate_plain(values, outer, "a loop's range");
      if (list_.rank() == 0) throw Mistake(values.span, "a loop runs over a range, such as 1:N");
      lengths.assign(outer.count(), double(list_.shape()[0]));
    }
    for (const double length : lengths) total += length;
    check_steps(total, interpreter.max_elements_);
    lengths_.assign(lengths.begin(), lengths.end());
    longest = *std::max_element(lengths_.begin(), lengths_.end());
  }

  /// Within each outer step, the steps whose 0-based ordinals are from `first` up to `end`.
  Steps steps(std::size_t first, std::size_t end) const {
    Positions owners;
    std::vector<double> values;
    for (std::size_t owner = 0; owner < lengths_.size(); ++owner) {
      const double start = first_ ? in_step(first_, owner) : 0;
      for (std::size_t ordinal = first; ordinal < std::min(end, lengths_[owner]); ++ordinal) {
        owners.push_back(owner);
        values.push_back(start + double(ordinal));
      }
    }
    if (end == first + 1 && first_.repeats() == 1) values.resize(1);
    Tensor value = per_step(std::move(values));
    if (list_ && list_.repeats() == 1) {
      value = index(list_, {&value, 1});
    } else if (list_) {
      value = index(repeats_as_axis(list_), std::array{per_step(owners), value});
    }
    Steps result(outer, std::move(owners));
    result.bind(loop.target.slot, std::move(value));
    return result;
  }

  const Statement& loop;
  const Steps& outer;
  std::size_t longest = 0;
  double total = 0;

 private:
  static double in_step(const Tensor& value, std::size_t step) {
    return value.flat().constant()[value.repeats() == 1 ? 0 : step];
  }

  Tensor first_;  ///< Of a range.
  Tensor list_;   ///< Otherwise, an array whose rows are the values.
  std::vector<std::size_t> lengths_;
};

void Interpreter::run_loop(const Statement& loop, const Steps& outer, const Leaves* only) {
  const bool is_outermost = !outermost_loop_;
  const Override outermost(outermost_loop_, outermost_loop_.value_or(loop.span.offset));
  const Course course(*this, loop, outer);
  if (course.longest == 0) return;
  if (is_outermost) check_steps(course.total * least_steps(loop.body, outer), max_elements_);
  const std::vector<Stage> stages = restrict_stages(loop.stages, only);
  // Kernels are called for several steps at once even where loops are not vectorised.
  if (outer.count() > 1) return run_stages(course, stages, 0, course.longest);
  if (options_.vectorize && (stages.size() > 1 || !stages[0].recurrent)) {
    return run_in_chunks(course, stages, only);
  }
  check_statements(course.longest, loop.span);
  for (std::size_t ordinal = 0; ordinal < course.longest; ++ordinal) {
    run_step(course, ordinal, only);
  }
}

// The steps that a body is sure to take, so that an absurd nest is refused before it has begun.
double Interpreter::least_steps(const Block& body, const Steps& outer) {
  double least = 1;
  for (const Statement& inner : body) {
    if (inner.kind != Statement::Kind::kLoop || !is_fixed(inner.value, unit_)) continue;
    const double steps = Course(*this, inner, outer).total;
    if (steps > 0) least = std::max(least, steps * least_steps(inner.body, outer));
  }
  return least;
}

// All the steps at once if that works. A chunk that fails is halved, and one that works is doubled.
// Where even pairs fail, ever more steps run alone, so that attempts stay a small part of the cost.
void Interpreter::run_in_chunks(const Course& course, std::span<const Stage> stages,
                                const Leaves* only) {
  std::size_t size = course.longest;
  std::size_t alone = 1;
  for (std::size_t done = 0; done < course.longest;) {
    size = std::min(size, course.longest - done);
    if (size == 1) {
      const std::size_t end = std::min(done + alone, course.longest);
      while (done < end) run_step(course, done++, only);
      alone *= 2;
      size = 2;
      continue;
    }
    const StoryBuilder::Mark start = builder_.mark();
    try {
      at(course.loop.span, [&] { run_stages(course, stages, done, done + size); });
      done += size;
      size *= 2;
      alone = 1;
    } catch (const Mistake& mistake) {
      if (mistake.past_limit) throw;
      builder_.rewind(start);
      size /= 2;
    }
  }
}

void Interpreter::run_stages(const Course& course, std::span<const Stage> stages, std::size_t first,
                             std::size_t end) {
  for (const Stage& stage : stages) {
    const std::size_t stride = stage.recurrent ? 1 : end - first;
    check_statements((end - first) / stride, course.loop.span);
    for (std::size_t ordinal = first; ordinal < end; ordinal += stride) {
      Steps steps = course.steps(ordinal, ordinal + stride);
      execute(course.loop.body, steps, &stage.leaves);
    }
  }
}

void Interpreter::run_step(const Course& course, std::size_t ordinal, const Leaves* only) {
  Steps step = course.steps(ordinal, ordinal + 1);
  const Expression& variable = course.loop.target;
  try {
    execute(course.loop.body, step, only);
  } catch (Mistake& mistake) {
    const Tensor& value = step.locals().at(variable.slot);
    if (value.is_constant() && value.size() == 1) {
      mistake.circumstances.push_back(
          fmt::format("when {} = {}", variable.text, value.flat().constant()[0]));
    }
    throw;
  }
}

void Interpreter::run_branch(const Statement& branch, Steps& steps, const Leaves* only) {
  const auto run = [&](std::size_t which, Steps& part) {
    execute(which == 0 ? branch.body : branch.otherwise, part, only);
  };
  if (!defines_only_locals(branch.body, unit_) || !defines_only_locals(branch.otherwise, unit_)) {
    constexpr std::string_view kWhat =
        "the condition of an `if` whose branches define different things";
    return fork(evaluate_known(branch.value, steps, kWhat), steps, run);
  }
  const Tensor condition = evaluate_plain(branch.value, steps, "a condition");
  if (condition.is_constant()) return fork(condition, steps, run);

  const Override barred(effects_barred_, kRandomBranch);
  std::array branches{Steps(steps, all_steps(steps.count())),
                      Steps(steps, all_steps(steps.count()))};
  run(0, branches[0]);
  run(1, branches[1]);
  join_locals(branches, steps,
              [&](const Tensor& a, const Tensor& b) { return select_between(condition, a, b); });
}

void Interpreter::fork(const Tensor& condition, Steps& steps, const BranchAction& action) const {
  check_single(condition);
  const Fork split(condition);
  if (const auto branch = split.unanimous()) return action(*branch, steps);
  std::array branches{Steps(steps, split.takers(0)), Steps(steps, split.takers(1))};
  action(0, branches[0]);
  action(1, branches[1]);
  join_locals(branches, steps, [&](const Tensor& a, const Tensor& b) {
    check_size(a.shape(), steps.count(), max_elements_);
    return split.join({a, b});
  });
}

}  // namespace pushforward::syntax
