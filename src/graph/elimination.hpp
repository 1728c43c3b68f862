#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "graph/dependence.hpp"

// Variable elimination in log space. On a chain it is the forward algorithm, then backward sampling
// or Viterbi's path.
namespace pushforward {

/// A log factor over a few variables. Its entry for states s is at offset + Σ strides[k] * s[k].
struct FactorTable {
  Scope scope;
  std::uint32_t offset = 0;
  std::array<std::uint32_t, Scope::kCapacity> strides{};
};

struct EliminationPlan {
  /// A factor as one step reads it: by the state of its variable, then those of its neighbours.
  struct Operand {
    bool is_message = false;
    std::uint32_t offset = 0;
    std::array<std::uint32_t, Scope::kCapacity> strides{};
  };

  /// Sums out one variable, leaving a message with a cell for each state of its neighbours.
  struct Step {
    std::uint32_t variable = 0;
    Scope neighbours;
    /// The states of the variable, then of each neighbour; 1 where there is none.
    std::array<std::uint32_t, Scope::kCapacity> states{1, 1, 1, 1};
    std::uint32_t first_operand = 0;
    std::uint32_t operand_count = 0;
    std::uint32_t message = 0;
    /// Where the variable's distribution given each cell goes.
    std::size_t conditionals = 0;

    std::uint32_t cells() const { return states[1] * states[2] * states[3]; }
  };

  std::span<const Operand> operands_of(const Step& step) const {
    return {operands.data() + step.first_operand, step.operand_count};
  }

  std::vector<Step> steps;
  std::vector<Operand> operands;
  std::size_t variable_count = 0;
  std::size_t message_size = 0;
  std::size_t conditional_size = 0;
  /// Variables that are too entangled to be summed out. The plan can run only if there are none.
  std::vector<std::uint32_t> stuck;
};

/// Eliminates the variables of the factors, fewest neighbours first, in time linear in their
/// number.
std::shared_ptr<const EliminationPlan> plan_elimination(std::span<const std::uint32_t> states,
                                                        std::vector<FactorTable> factors);

/// The log of the sum, over all states, of the product of the factors. It has a gradient.
Expr log_partition(const std::shared_ptr<const EliminationPlan>& plan, const Expr& tables);
/// An exact draw of every variable's state, from 0, as a function of noise.
Expr draw_states(const std::shared_ptr<const EliminationPlan>& plan, const Expr& tables);
/// The jointly most probable states.
Expr most_probable_states(const std::shared_ptr<const EliminationPlan>& plan, const Expr& tables);

}  // namespace pushforward
