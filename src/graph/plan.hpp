#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/instruction.hpp"

// Lowering has three passes: plan() chooses instructions and their order, lay_out() gives each
// value its memory, and Program's constructor writes the code.
namespace pushforward {

using ValueId = std::uint32_t;

/// An array of the program, and how it comes about.
struct PlanValue {
  enum class Kind : std::uint8_t {
    kInput,
    kNoise,
    kConstant,
    kComputed,       ///< By `opcode`.
    kView,           ///< A stretch of its argument.
    kConcatenation,  ///< Of its arguments.
    kCalled,         ///< By a Routine.
    kFused,          ///< Not at all: its only user computes it on the way.
  };

  /// Whether argument k is read a row at a time, as opposed to whole.
  bool reads_by_row(std::size_t k) const {
    const bool from_whole = opcode >= Opcode::kGather && opcode <= Opcode::kLinear;
    return kind == Kind::kComputed && (k > 0 || !from_whole);
  }
  bool reduces() const { return kind == Kind::kComputed && is_reduction(opcode); }
  bool in_loop() const { return kind == Kind::kComputed && rows > kTileRows; }

  Kind kind = Kind::kComputed;
  Opcode opcode = Opcode::kCopy;
  std::uint32_t size = 0;
  /// What its instruction iterates over: its size, or its argument's for a reduction.
  std::uint32_t rows = 0;
  /// The index in ValuePlan::steps of the step that computes it.
  std::uint32_t step = 0;
  std::vector<ValueId> arguments;
  /// The node that holds its positions, matrix, primitive or routine.
  const Node* node = nullptr;
};

struct ValuePlan {
  /// Each after its arguments.
  std::vector<PlanValue> values;
  std::vector<ValueId> inputs;
  std::vector<ValueId> outputs;
  /// In running order. A step is one value, or all the values of one loop.
  std::vector<std::vector<ValueId>> steps;
  /// Keeps the nodes alive.
  std::vector<Expr> roots;

  /// Whether `user` takes argument k tile by tile, as its own loop makes it.
  bool flows_within_loop(const PlanValue& user, std::size_t k) const;
};

ValuePlan plan(std::span<const Expr> inputs, std::span<const Expr> outputs);

}  // namespace pushforward
