#include <algorithm>
#include <deque>
#include <utility>

#include "graph/elimination.hpp"

namespace pushforward {
namespace {

/// The most joint states of a variable and its neighbours, and of all steps together.
constexpr double kMostStatesInStep = 65'536;
constexpr double kMostStatesInPlan = 2e8;

class Planner {
 public:
  Planner(std::span<const std::uint32_t> states, std::vector<FactorTable> factors)
      : states_(states),
        factors_(std::move(factors)),
        given_(factors_.size()),
        variables_(states.size()) {
    plan_.variable_count = states.size();
    for (std::uint32_t factor = 0; factor < given_; ++factor) attach(factor);
  }

  EliminationPlan run() {
    for (std::uint32_t variable = 0; variable < variables_.size(); ++variable) enqueue(variable);
    for (std::size_t degree = 0; degree < queues_.size();) {
      if (queues_[degree].empty()) {
        ++degree;
        continue;
      }
      const std::uint32_t variable = queues_[degree].front();
      queues_[degree].pop_front();
      const Scope scope = joint_scope(variable);
      if (scope.size() == degree + 1 && eliminate(variable, scope)) degree = 0;
    }
    for (std::uint32_t variable = 0; variable < variables_.size(); ++variable) {
      if (joint_scope(variable).size() > 0) plan_.stuck.push_back(variable);
    }
    return std::move(plan_);
  }

 private:
  /// A variable's factors. Those of it alone are kept apart, so that finding neighbours is quick.
  struct Factors {
    std::vector<std::uint32_t> own;
    std::vector<std::uint32_t> shared;
  };

  void attach(std::uint32_t factor) {
    used_.push_back(false);
    const Scope& scope = factors_[factor].scope;
    for (const std::uint32_t variable : scope) {
      (scope.size() == 1 ? variables_[variable].own : variables_[variable].shared)
          .push_back(factor);
    }
  }

  /// The variable and its neighbours, or nothing once it has no factors.
  Scope joint_scope(std::uint32_t variable) {
    auto& [own, shared] = variables_[variable];
    Scope scope;
    if (!own.empty()) scope.insert(variable);
    for (std::size_t k = 0; k < shared.size() && !scope.overflows();) {
      if (used_[shared[k]]) {
        shared[k] = shared.back();
        shared.pop_back();
      } else {
        scope.insert(factors_[shared[k++]].scope);
      }
    }
    return scope;
  }

  void enqueue(std::uint32_t variable) {
    const Scope scope = joint_scope(variable);
    if (scope.size() > 0 && !scope.overflows()) queues_[scope.size() - 1].push_back(variable);
  }

  void add_operand(EliminationPlan::Step& step, std::uint32_t factor) {
    const FactorTable& table = factors_[factor];
    EliminationPlan::Operand operand{factor >= given_, table.offset};
    for (std::size_t k = 0; k < table.scope.size(); ++k) {
      const auto* neighbour =
          std::find(step.neighbours.begin(), step.neighbours.end(), table.scope[k]);
      const bool own = table.scope[k] == step.variable;
      operand.strides[own ? 0 : 1 + (neighbour - step.neighbours.begin())] = table.strides[k];
    }
    plan_.operands.push_back(operand);
    ++step.operand_count;
    used_[factor] = true;
  }

  bool eliminate(std::uint32_t variable, const Scope& scope) {
    EliminationPlan::Step step{.variable = variable};
    double joint_states = step.states[0] = states_[variable];
    FactorTable message{.offset = static_cast<std::uint32_t>(plan_.message_size)};
    for (const std::uint32_t other : scope) {
      if (other == variable) continue;
      message.strides[step.neighbours.size()] = step.cells();
      step.neighbours.insert(other);
      joint_states *= step.states[step.neighbours.size()] = states_[other];
    }
    if (joint_states > kMostStatesInStep ||
        plan_.conditional_size + joint_states > kMostStatesInPlan) {
      return false;
    }
    step.first_operand = plan_.operands.size();
    const Factors factors = std::exchange(variables_[variable], {});
    for (const std::uint32_t factor : factors.own) add_operand(step, factor);
    for (const std::uint32_t factor : factors.shared) add_operand(step, factor);
    step.message = std::exchange(plan_.message_size, plan_.message_size + step.cells());
    step.conditionals = plan_.conditional_size;
    plan_.conditional_size += static_cast<std::size_t>(joint_states);
    plan_.steps.push_back(step);

    message.scope = step.neighbours;
    factors_.push_back(message);
    attach(factors_.size() - 1);
    for (const std::uint32_t neighbour : step.neighbours) enqueue(neighbour);
    return true;
  }

  std::span<const std::uint32_t> states_;
  /// The given factors, then the messages.
  std::vector<FactorTable> factors_;
  std::size_t given_;
  std::vector<bool> used_;
  std::vector<Factors> variables_;
  /// Variables by their number of neighbours when they were queued. First in, first out: the ends
  /// of a chain take turns, and the CPU overlaps their work.
  std::array<std::deque<std::uint32_t>, Scope::kCapacity> queues_;
  EliminationPlan plan_;
};

}  // namespace

std::shared_ptr<const EliminationPlan> plan_elimination(std::span<const std::uint32_t> states,
                                                        std::vector<FactorTable> factors) {
  return std::make_shared<const EliminationPlan>(Planner(states, std::move(factors)).run());
}

}  // namespace pushforward
