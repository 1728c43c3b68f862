#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "language/builtins.hpp"
#include "language/steps.hpp"
#include "language/syntax.hpp"
#include "pushforward/language/script.hpp"
#include "pushforward/model/story_builder.hpp"

namespace pushforward::syntax {

/// Gives a variable another value for as long as it lives.
template <typename T>
class Override {
 public:
  Override(T& variable, std::type_identity_t<T> value)
      : variable_(variable), before_(std::exchange(variable, std::move(value))) {}
  Override(const Override&) = delete;
  Override& operator=(const Override&) = delete;
  ~Override() { variable_ = std::move(before_); }

 private:
  T& variable_;
  T before_;
};

/// Runs a model's statements on Tensors, and so writes its Story. Methods throw Mistake.
///
/// A block runs for many Steps at once. Whatever goes wrong then, be it a mistake or only shapes
/// that differ between steps, the loop goes back and runs fewer steps at a time. So a mistake is
/// reported only from a single step, the first in which it happens.
class Interpreter {
 public:
  Interpreter(const Unit& unit, const Data& data, const BindOptions& options);
  Story run() &&;

 private:
  class Course;

  struct Global {
    std::optional<std::size_t> quantity;
    /// The data's values, for a listed name.
    Tensor given;
    bool has_missing = false;
  };

  /// Calls of one function that run at once, or the model itself.
  struct Activation {
    /// Tells apart the chains of calls that reach a statement.
    std::size_t path = 0;
    /// The quantity of each local array. With several calls, its first axis runs over them.
    std::map<std::size_t, std::size_t> arrays;
    const Function* function = nullptr;
  };

  struct Recursion {
    bool running = false;
    std::size_t calls = 0;
  };

  static constexpr std::string_view kRandomBranch = "a branch whose condition is random";
  /// The local that holds the number of each step's call.
  static constexpr std::size_t kCallNumber = -1;

  /// Runs an action one level deeper, and gives a place to the InputError that it may throw.
  template <typename Action>
  auto at(Span span, const Action& action) {
    const Override deeper(depth_, depth_ + 1);
    check_depth(span);
    try {
      return action();
    } catch (const InputError& error) {
      throw placed(span, error);
    }
  }
  void check_depth(Span span) const;
  static Mistake placed(Span span, const InputError& error);
  /// Refuses if `count` more statements are past the limit.
  void check_statements(std::size_t count, Span span) const;
  void check_effects_allowed(Span span) const;
  std::size_t statement_number(Span span);

  // Statements, in execute.cpp. `only`, if not null, holds the leaves to run.
  void execute(const Block& block, Steps& steps, const Leaves* only);
  void execute_one(const Statement& statement, Steps& steps, const Leaves* only);
  void declare_globals(const Statement& statement);
  void declare_data(const Statement& statement, Steps& steps);
  void declare_parameter(const Statement& statement, Steps& steps);
  Shape declared_shape(const Expression& target, Steps& steps);
  void assign(const Statement& statement, const Tensor& value, Steps& steps,
              std::size_t kernel_sites);
  void draw(const Statement& statement, const Expression& source, Steps& steps);
  void draw_from_kernel(const Statement& statement, const Expression& kernel, Steps& steps);
  void bind_local(const Expression& name, Tensor value, Steps& steps) const;
  StoryBuilder::Target target_of(const Expression& target, Steps& steps);

  // Loops and branches, in control.cpp.
  using BranchAction = std::function<void(std::size_t branch, Steps& steps)>;
  void run_loop(const Statement& loop, const Steps& outer, const Leaves* only);
  double least_steps(const Block& body, const Steps& outer);
  void run_in_chunks(const Course& course, std::span<const Stage> stages, const Leaves* only);
  void run_stages(const Course& course, std::span<const Stage> stages, std::size_t first,
                  std::size_t end);
  void run_step(const Course& course, std::size_t ordinal, const Leaves* only);
  void run_branch(const Statement& branch, Steps& steps, const Leaves* only);
  void fork(const Tensor& condition, Steps& steps, const BranchAction& action) const;

  // Expressions, in evaluate.cpp.
  Tensor evaluate(const Expression& expression, const Steps& steps);
  std::vector<Tensor> evaluate_all(std::span<const Expression> expressions, const Steps& steps);
  /// A value in which no kernel may be called. `what` names it in messages.
  Tensor evaluate_plain(const Expression& expression, const Steps& steps, std::string_view what);
  /// One that must also be constant.
  Tensor evaluate_known(const Expression& expression, const Steps& steps, std::string_view what);
  /// One whole number in each step.
  Tensor evaluate_integer(const Expression& expression, const Steps& steps, std::string_view what);
  Tensor evaluate_range(const Expression& range, const Steps& steps, const Tensor& open_end = {});
  Tensor evaluate_choice(const Expression& choice, const Steps& steps);
  Tensor evaluate_chain(const Expression& chain, const Steps& steps);
  Tensor compute(const Builtin& builtin, std::span<const Tensor> arguments) const;
  Tensor select_between(const Tensor& condition, const Tensor& a, const Tensor& b) const;

  // Names and subscripts, in references.cpp.
  Tensor read(const Expression& reference, const Steps& steps);
  Tensor read_given(const Expression& reference, const Steps& steps);
  Tensor read_array(const Expression& reference, const Steps& steps);
  /// `length` gives that of an axis, for a range with an open end.
  Subscripts subscripts_of(const Expression& reference, const Steps& steps, bool must_be_known,
                           const std::function<std::size_t(std::size_t)>& length);
  /// The quantity of an array and the subscripts in it, after that of the call if there is one.
  StoryBuilder::Target locate(const Expression& reference, const Steps& steps, bool must_be_known);
  void check_random_subscript(const Expression& subscript, const Tensor& value,
                              std::size_t length) const;
  Tensor read_value(const Expression& reference, const Tensor& array, const Tensor& row,
                    const Steps& steps);

  // Functions and distributions, in calls.cpp.
  Tensor call(const Expression& call, const Steps& steps);
  Tensor invoke(const Expression& call, std::span<const Tensor> arguments, std::size_t count);
  Tensor solve_ode(const Expression& call, const Steps& steps);
  Source evaluate_source(const Expression& source, const Steps& steps);
  Source evaluate_either(const Expression& choice, const Steps& steps);
  Source load_density(const std::string& path);
  Tensor evaluate_probability(const Expression& call, const Steps& steps);

  const Unit& unit_;
  const Data& data_;
  const BindOptions& options_;
  std::size_t max_elements_;
  StoryBuilder builder_;
  std::vector<Global> globals_;  ///< By slot.
  std::map<std::pair<std::size_t, std::size_t>, std::size_t> statement_numbers_;
  std::vector<Recursion> recursions_;  ///< By function.
  std::map<std::string, Source> densities_;
  std::size_t statements_run_ = 0;
  /// Where `*` last multiplied a matrix and another array, which may explain a wrong shape.
  std::optional<Span> matrix_times_;

  // The circumstances of what is running.
  Activation activation_;
  std::size_t depth_ = 0;
  Reading reading_ = Reading::kModelled;
  std::size_t top_level_offset_ = 0;
  std::optional<std::size_t> outermost_loop_;
  /// What forbids `~` and `factor` here, if anything does.
  std::string_view effects_barred_;
};

}  // namespace pushforward::syntax
