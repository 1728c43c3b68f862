#include <algorithm>

#include "graph/kernels.hpp"
#include "pushforward/graph/program.hpp"
#include "pushforward/numerics/threads.hpp"

namespace pushforward {

struct Frame::State {
  struct BoundCall {
    Routine::Runner runner;
    std::vector<std::span<const Lanes>> arguments;
    std::span<Lanes> result;
  };

  explicit State(std::shared_ptr<const Program::Code> program)
      : code(std::move(program)), main(code->memory_size), scratch(code->scratch_size) {
    for (const auto& [offset, values] : code->preloaded) {
      std::transform(values.values().begin(), values.values().end(), main.data() + offset,
                     Lanes::all);
    }
    for (const Call& call : code->calls) {
      BoundCall& bound = calls.emplace_back(BoundCall{call.routine->runner(), {}, at(call.result)});
      for (const Extent& argument : call.arguments) bound.arguments.emplace_back(at(argument));
    }
  }

  std::span<Lanes> at(const Extent& extent) { return {main.data() + extent.offset, extent.size}; }

  Memory memory(std::size_t scratch_offset = 0) {
    return {main.data(), scratch.data() + scratch_offset, code->streams.data()};
  }

  void run_chunk(const Loop& loop, std::size_t chunk) {
    const std::size_t tiles = (loop.rows + kTileRows - 1) / kTileRows;
    const auto first_row = [&](std::size_t c) { return tiles * c / loop.chunks * kTileRows; };
    execute_rows(loop.body, memory(chunk * loop.scratch_per_chunk), first_row(chunk),
                 std::min(first_row(chunk + 1), loop.rows));
  }

  void run_step(const Instruction& step) {
    if (step.opcode == Opcode::kCall) {
      const BoundCall& call = calls[step.a];
      return call.runner(call.arguments, call.result);
    }
    const Loop& loop = code->loops[step.a];
    parallel_for(loop.chunks, [this, &loop](std::size_t chunk) { run_chunk(loop, chunk); });
  }

  std::shared_ptr<const Program::Code> code;
  std::vector<Lanes> main;
  std::vector<Lanes> scratch;
  std::vector<BoundCall> calls;
};

Frame::Frame(const Program& program) : state_(std::make_unique<State>(program.code_)) {}
Frame::Frame(Frame&&) noexcept = default;
Frame& Frame::operator=(Frame&&) noexcept = default;
Frame::~Frame() = default;

std::span<Lanes> Frame::input(std::size_t index) { return state_->at(state_->code->inputs[index]); }

void Frame::draw_noise(Random& random) { random.fill_uniform(state_->at(state_->code->noise)); }

void Frame::run() {
  execute(*state_->code, state_->memory(),
          [this](const Instruction& step) { state_->run_step(step); });
}

std::span<const Lanes> Frame::output(std::size_t index) const {
  return state_->at(state_->code->outputs[index]);
}

}  // namespace pushforward
