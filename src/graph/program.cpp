// Writes the instructions of a plan.
#include "pushforward/graph/program.hpp"

#include <algorithm>
#include <unordered_map>

#include "graph/build.hpp"
#include "graph/layout.hpp"

namespace pushforward {
namespace {

using Region = Operand::Region;

/// A chunk should be worth handing to another thread: about 100 µs.
constexpr double kLeastChunkCost = 150'000;
constexpr std::size_t kMostChunks = 64;
/// A function such as exp, in additions.
constexpr double kPrimitiveCost = 12;

class Writer {
 public:
  Writer(const ValuePlan& plan, Program::Code& code)
      : plan_(plan), layout_(lay_out(plan)), code_(code) {}

  void write() {
    code_.memory_size = std::max<std::size_t>(layout_.size, 1);
    code_.noise = layout_.noise;
    for (const ValueId id : plan_.inputs) code_.inputs.push_back(extent(id));
    for (const ValueId id : plan_.outputs) code_.outputs.push_back(extent(id));
    for (ValueId id = 0; id < plan_.values.size(); ++id) {
      if (value(id).kind == PlanValue::Kind::kConstant && layout_.offsets[id]) {
        code_.preloaded.emplace_back(*layout_.offsets[id], value(id).node->array());
      }
    }
    for (const std::vector<ValueId>& step : plan_.steps) {
      const ValueId id = step[0];
      if (value(id).in_loop()) {
        write_loop(step);
      } else if (value(id).kind == PlanValue::Kind::kComputed) {
        write_single(id);
      } else if (value(id).kind == PlanValue::Kind::kConcatenation) {
        write_concatenation(id);
      } else if (value(id).kind == PlanValue::Kind::kCalled) {
        write_call(id);
      }
    }
  }

 private:
  const PlanValue& value(ValueId id) const { return plan_.values[id]; }
  Extent extent(ValueId id) const { return {*layout_.offsets[id], value(id).size}; }
  Operand stored(ValueId id, Region region = Region::kFixed) const {
    return {static_cast<std::uint32_t>(*layout_.offsets[id]), region};
  }
  static Operand scratch(std::size_t offset) {
    return {static_cast<std::uint32_t>(offset), Region::kScratch};
  }

  /// Argument k, from memory or from a stream.
  Operand operand(const PlanValue& user, std::size_t k) {
    const ValueId id = user.arguments[k];
    if (reads_stream(plan_, user, k)) {
      code_.details.push_back(value(id).node->detail);
      code_.streams.push_back(value(id).node->array().values().data());
      return {static_cast<std::uint32_t>(code_.streams.size() - 1), Region::kStream};
    }
    if (!user.reads_by_row(k)) return stored(id);
    if (value(id).size < user.rows) return {stored(id).offset, Region::kFixed, 0};
    return stored(id, Region::kRows);
  }

  /// An instruction that still lacks its operands and its result.
  ArrayInstruction start(const PlanValue& computed) {
    ArrayInstruction instruction{.opcode = computed.opcode};
    instruction.width = computed.reduces() ? computed.size : value(computed.arguments[0]).size;
    double cost = 1;
    if (computed.opcode == Opcode::kApply || computed.opcode == Opcode::kApplyAndSum) {
      instruction.detail = &computed.node->primitive();
      cost = kPrimitiveCost;
    } else if (computed.opcode == Opcode::kGather || computed.opcode == Opcode::kScatterSum) {
      instruction.detail = computed.node->positions().data();
      code_.details.push_back(computed.node->detail);
    } else if (computed.opcode == Opcode::kLinear || computed.opcode == Opcode::kLinearTransposed) {
      instruction.detail = computed.node->array().values().data();
      code_.details.push_back(computed.node->detail);
      cost = 0.5 * instruction.width;
    }
    code_.cost += cost * computed.rows;
    return instruction;
  }

  void append(const ArrayInstruction& instruction, std::uint32_t rows) {
    const auto& [a, b, c, unused] = instruction.operands;
    const auto in_memory = [](const Operand& operand) { return operand.region < Region::kScratch; };
    if (rows == 1 && is_arithmetic(instruction.opcode) && in_memory(a) && in_memory(b)) {
      code_.main.push_back(
          {instruction.opcode, instruction.result.offset, a.offset, b.offset, c.offset});
    } else {
      const auto index = static_cast<std::uint32_t>(code_.arrays.size());
      code_.arrays.push_back(instruction);
      code_.main.push_back({.opcode = Opcode::kArray, .a = index, .b = rows});
    }
  }

  void write_single(ValueId id) {
    const PlanValue& computed = value(id);
    ArrayInstruction instruction = start(computed);
    instruction.result = stored(id);
    for (std::size_t k = 0; k < computed.arguments.size(); ++k) {
      instruction.operands[k] = operand(computed, k);
    }
    if (computed.reduces()) append({.opcode = Opcode::kClear, .result = stored(id)}, computed.size);
    append(instruction, computed.rows);
  }

  /// Copies in those parts that were not computed in place.
  void write_concatenation(ValueId id) {
    const PlanValue& whole = value(id);
    Operand place = stored(id);
    for (std::size_t k = 0; k < whole.arguments.size(); ++k) {
      const ValueId part = whole.arguments[k];
      if (layout_.offsets[part] != place.offset) {
        append({.result = place, .operands = {operand(whole, k)}}, value(part).size);
        code_.cost += value(part).size;
      }
      place.offset += value(part).size;
    }
  }

  void write_call(ValueId id) {
    Call call{std::get<std::shared_ptr<const Routine>>(value(id).node->detail), {}, extent(id)};
    for (const ValueId argument : value(id).arguments) call.arguments.push_back(extent(argument));
    code_.cost += kPrimitiveCost * value(id).size;
    code_.main.push_back(
        {.opcode = Opcode::kCall, .a = static_cast<std::uint32_t>(code_.calls.size())});
    code_.calls.push_back(std::move(call));
  }

  /// The body of a loop. Arrays that are not stored take turns in tiles of scratch space.
  std::vector<ArrayInstruction> write_body(std::span<const ValueId> members, Allocator& tiles) {
    std::unordered_map<ValueId, ValueId> last_users;
    for (const ValueId id : members) {
      for (const ValueId argument : value(id).arguments) last_users[argument] = id;
    }
    std::unordered_map<ValueId, std::size_t> live;
    std::vector<ArrayInstruction> body;
    for (const ValueId id : members) {
      const PlanValue& computed = value(id);
      ArrayInstruction& instruction = body.emplace_back(start(computed));
      if (layout_.offsets[id]) {
        instruction.result = stored(id, computed.reduces() ? Region::kFixed : Region::kRows);
      } else {
        instruction.result = scratch(live[id] = tiles.take(kTileRows));
      }
      for (std::size_t k = 0; k < computed.arguments.size(); ++k) {
        const auto tile = live.find(computed.arguments[k]);
        instruction.operands[k] = tile == live.end() ? operand(computed, k) : scratch(tile->second);
      }
      for (const ValueId argument : computed.arguments) {
        if (last_users[argument] != id) continue;
        if (const auto tile = live.extract(argument)) tiles.release({tile.mapped(), kTileRows});
      }
    }
    return body;
  }

  /// As many chunks as repay their threads, and the adding up of their separate sums.
  std::size_t count_chunks(std::span<const ValueId> members, double cost) const {
    double summed = 0;
    for (const ValueId id : members) summed += value(id).reduces() ? value(id).size : 0;
    const std::size_t tiles = value(members[0]).rows / kTileRows;
    const auto chunks = static_cast<std::size_t>(cost / std::max(kLeastChunkCost, 20 * summed));
    return std::clamp<std::size_t>(chunks, 1, std::min(kMostChunks, tiles));
  }

  void write_loop(std::span<const ValueId> members) {
    Allocator tiles;
    const double cost_before = code_.cost;
    Loop loop{write_body(members, tiles), value(members[0]).rows};
    loop.chunks = count_chunks(members, code_.cost - cost_before);

    // With several chunks, each sums into its own scratch space.
    loop.scratch_per_chunk = tiles.size();
    std::vector<std::pair<ValueId, std::size_t>> partial_sums;
    for (std::size_t i = 0; i < members.size(); ++i) {
      const PlanValue& member = value(members[i]);
      if (!member.reduces()) continue;
      append({.opcode = Opcode::kClear, .result = stored(members[i])}, member.size);
      if (loop.chunks == 1) continue;
      partial_sums.emplace_back(members[i], loop.scratch_per_chunk);
      loop.body[i].result = scratch(loop.scratch_per_chunk);
      loop.scratch_per_chunk += member.size;
    }
    const auto for_each_partial_sum = [&](const auto& visit) {
      for (std::size_t chunk = 0; chunk < loop.chunks; ++chunk) {
        for (const auto& [id, offset] : partial_sums) {
          visit(id, scratch(chunk * loop.scratch_per_chunk + offset));
        }
      }
    };
    for_each_partial_sum([&](ValueId id, Operand partial) {
      append({.opcode = Opcode::kClear, .result = partial}, value(id).size);
    });
    code_.main.push_back(
        {.opcode = Opcode::kLoop, .a = static_cast<std::uint32_t>(code_.loops.size())});
    for_each_partial_sum([&](ValueId id, Operand partial) {
      append({.opcode = Opcode::kAdd, .result = stored(id), .operands = {stored(id), partial}},
             value(id).size);
    });
    code_.scratch_size = std::max(code_.scratch_size, loop.chunks * loop.scratch_per_chunk);
    code_.loops.push_back(std::move(loop));
  }

  const ValuePlan& plan_;
  MemoryLayout layout_;
  Program::Code& code_;
};

}  // namespace

Program::Program(std::span<const Expr> inputs, std::span<const Expr> outputs) {
  auto code = std::make_shared<Code>();
  Writer(plan(inputs, outputs), *code).write();
  code_ = std::move(code);
}

std::size_t Program::instruction_count() const {
  std::size_t count = code_->main.size();
  for (const Loop& loop : code_->loops) count += loop.body.size();
  return count;
}

double Program::cost() const { return code_->cost; }

}  // namespace pushforward
