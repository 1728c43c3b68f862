#include "graph/plan.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "graph/numbering.hpp"
#include "graph/share.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

using Kind = PlanValue::Kind;

Kind value_kind(Op op) {
  switch (op) {
    case Op::kInput:
      return Kind::kInput;
    case Op::kNoise:
      return Kind::kNoise;
    case Op::kConstant:
      return Kind::kConstant;
    case Op::kSlice:
    case Op::kMark:
      return Kind::kView;
    case Op::kConcatenate:
      return Kind::kConcatenation;
    case Op::kCall:
      return Kind::kCalled;
    default:
      return Kind::kComputed;
  }
}

/// Chooses an instruction for each node, fusing products into the sums that use them.
class Selection {
 public:
  explicit Selection(ValuePlan& plan) : numbering_(plan.roots), values_(plan.values) {
    for (const Expr& node : numbering_.nodes()) {
      PlanValue value{.kind = value_kind(node->op), .node = node.node()};
      value.size = value.rows = node.size();
      for (const Expr& argument : node->arguments) value.arguments.push_back(id_of(argument));
      if (value.kind == Kind::kComputed) {
        value.opcode = opcode_of(node->op);
        if (value.reduces()) value.rows = node->arguments[0].size();
        fuse(value);
        spread_operands(value);
      }
      ids_.push_back(values_.size());
      values_.push_back(std::move(value));
    }
  }

  ValueId id_of(const Expr& node) const { return ids_[numbering_[node]]; }

 private:
  /// Whether argument k has this opcode and no other use, and runs over the same rows.
  bool absorbs(const PlanValue& user, std::size_t k, Opcode opcode) const {
    const PlanValue& argument = values_[user.arguments[k]];
    return argument.kind == Kind::kComputed && argument.opcode == opcode &&
           argument.size == user.rows && numbering_.uses(user.node->arguments[k]) == 1;
  }

  /// Takes over the operands of argument k, a square's twice.
  std::vector<ValueId> absorb(const PlanValue& user, std::size_t k) {
    PlanValue& argument = values_[user.arguments[k]];
    argument.kind = Kind::kFused;
    std::vector<ValueId> operands = std::exchange(argument.arguments, {});
    if (argument.opcode == Opcode::kSquare) operands.push_back(operands[0]);
    return operands;
  }

  void fuse(PlanValue& value) {
    const auto product = [&](std::size_t k) {
      return absorbs(value, k, Opcode::kMultiply) || absorbs(value, k, Opcode::kSquare);
    };
    if (value.opcode == Opcode::kAdd || value.opcode == Opcode::kSubtract) {
      const std::size_t k = product(1) ? 1 : 0;
      if (!product(k)) return;
      const ValueId addend = value.arguments[1 - k];
      value.arguments = absorb(value, k);
      value.arguments.push_back(addend);
      const Opcode difference = k == 0 ? Opcode::kMultiplySubtract : Opcode::kSubtractProduct;
      value.opcode = value.opcode == Opcode::kAdd ? Opcode::kMultiplyAdd : difference;
    } else if (value.opcode == Opcode::kSum && product(0)) {
      value.arguments = absorb(value, 0);
      value.opcode = Opcode::kDot;
    } else if (value.opcode == Opcode::kSum && absorbs(value, 0, Opcode::kApply) &&
               value.node->arguments[0]->primitive().total != nullptr) {
      value.arguments = absorb(value, 0);
      value.node = value.node->arguments[0].node();
      value.opcode = Opcode::kApplyAndSum;
    }
  }

  /// Only arithmetic reads streams and repeats an element. Other instructions get a full copy.
  void spread_operands(PlanValue& value) {
    if (is_arithmetic(value.opcode) || value.opcode == Opcode::kDot) return;
    for (std::size_t k = 0; k < value.arguments.size(); ++k) {
      const PlanValue& argument = values_[value.arguments[k]];
      const bool streamed = argument.kind == Kind::kConstant && value.in_loop();
      if (!value.reads_by_row(k) || (argument.size == value.rows && !streamed)) continue;
      values_.push_back(
          {.size = value.rows, .rows = value.rows, .arguments = {value.arguments[k]}});
      value.arguments[k] = values_.size() - 1;
    }
  }

  Numbering numbering_;
  std::vector<PlanValue>& values_;
  std::vector<ValueId> ids_;
};

bool may_share_loop(const PlanValue& user, std::size_t k, const PlanValue& argument) {
  return user.in_loop() && user.reads_by_row(k) && argument.in_loop() && !argument.reduces() &&
         argument.rows == user.rows;
}

/// Stages alternate: even ones run single instructions, odd ones a loop for each length of array.
/// Everything goes as early as it can; then each long array moves as late as it can, to the loop
/// that uses it, so that a gradient's forward and reverse passes share their tiles.
std::vector<std::uint32_t> assign_stages(const std::vector<PlanValue>& values) {
  std::vector<std::uint32_t> stages(values.size());
  for (ValueId id = 0; id < values.size(); ++id) {
    const PlanValue& value = values[id];
    std::uint32_t stage = 0;
    for (std::size_t k = 0; k < value.arguments.size(); ++k) {
      const PlanValue& argument = values[value.arguments[k]];
      const bool waits = argument.in_loop() && !may_share_loop(value, k, argument);
      stage = std::max(stage, stages[value.arguments[k]] + (waits ? 1 : 0));
    }
    stages[id] = value.in_loop() ? stage | 1U : stage;
  }

  constexpr std::uint32_t kUnused = std::numeric_limits<std::uint32_t>::max();
  std::vector<std::uint32_t> latest(values.size(), kUnused);
  for (ValueId id = values.size(); id-- > 0;) {
    const PlanValue& value = values[id];
    if (value.in_loop() && !value.reduces() && latest[id] != kUnused) stages[id] = latest[id];
    for (std::size_t k = 0; k < value.arguments.size(); ++k) {
      const ValueId argument = value.arguments[k];
      if (!values[argument].in_loop()) continue;
      const std::uint32_t lead =
          may_share_loop(value, k, values[argument]) ? 0 : 1 + stages[id] % 2;
      latest[argument] = std::min(latest[argument], stages[id] - lead);
    }
  }
  return stages;
}

void order_steps(ValuePlan& plan) {
  const std::vector<std::uint32_t> stages = assign_stages(plan.values);
  const auto group = [&](ValueId id) {
    return std::pair(stages[id], plan.values[id].in_loop() ? plan.values[id].rows : 0);
  };
  std::vector<ValueId> order(plan.values.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(), [&](auto a, auto b) { return group(a) < group(b); });
  for (const ValueId id : order) {
    PlanValue& value = plan.values[id];
    if (value.kind < Kind::kComputed || value.kind == Kind::kFused) continue;
    if (!value.in_loop() || plan.steps.empty() || group(plan.steps.back()[0]) != group(id)) {
      plan.steps.emplace_back();
    }
    plan.steps.back().push_back(id);
    value.step = plan.steps.size() - 1;
  }
}

}  // namespace

Opcode opcode_of(Op op) {
  static constexpr std::pair<Op, Opcode> kOpcodes[] = {
      {Op::kAdd, Opcode::kAdd},
      {Op::kSubtract, Opcode::kSubtract},
      {Op::kMultiply, Opcode::kMultiply},
      {Op::kDivide, Opcode::kDivide},
      {Op::kNegate, Opcode::kNegate},
      {Op::kSquare, Opcode::kSquare},
      {Op::kSqrt, Opcode::kSqrt},
      {Op::kLess, Opcode::kLess},
      {Op::kLessEqual, Opcode::kLessEqual},
      {Op::kEqual, Opcode::kEqual},
      {Op::kMultiplyOrZero, Opcode::kMultiplyOrZero},
      {Op::kSelect, Opcode::kSelect},
      {Op::kApply, Opcode::kApply},
      {Op::kBroadcast, Opcode::kCopy},
      {Op::kGather, Opcode::kGather},
      {Op::kScatterSum, Opcode::kScatterSum},
      {Op::kSum, Opcode::kSum},
      {Op::kPick, Opcode::kPick},
      {Op::kPlace, Opcode::kPlace},
      {Op::kLinear, Opcode::kLinear},
      {Op::kLinearTransposed, Opcode::kLinearTransposed},
  };
  for (const auto& [operation, opcode] : kOpcodes) {
    if (operation == op) return opcode;
  }
  throw Error("an operation has no instruction");
}

bool ValuePlan::flows_within_loop(const PlanValue& user, std::size_t k) const {
  const PlanValue& argument = values[user.arguments[k]];
  return may_share_loop(user, k, argument) && argument.step == user.step;
}

ValuePlan plan(std::span<const Expr> inputs, std::span<const Expr> outputs) {
  ValuePlan result;
  result.roots.assign(inputs.begin(), inputs.end());
  result.roots.insert(result.roots.end(), outputs.begin(), outputs.end());
  result.roots = share(result.roots);

  const Selection selection(result);
  for (std::size_t i = 0; i < result.roots.size(); ++i) {
    (i < inputs.size() ? result.inputs : result.outputs)
        .push_back(selection.id_of(result.roots[i]));
  }
  // The listed inputs were numbered first.
  for (ValueId id = 0; id < result.values.size(); ++id) {
    const PlanValue& value = result.values[id];
    if (value.kind == Kind::kInput && value.size > 0 && id >= inputs.size()) {
      throw Error("an output of a program depends on an input that it was not given");
    }
  }
  order_steps(result);
  return result;
}

}  // namespace pushforward
