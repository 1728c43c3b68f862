#pragma once

#include <functional>
#include <span>

#include "graph/instruction.hpp"

// The evaluator proper, on the best instruction set that the CPU has.
namespace pushforward {

struct Memory {
  Lanes* main = nullptr;
  Lanes* scratch = nullptr;
  const double* const* streams = nullptr;
};

/// Runs the main sequence, handing each kLoop and kCall to `delegate`.
void execute(const Program::Code& code, const Memory& memory,
             const std::function<void(const Instruction&)>& delegate);

/// Runs a loop's body on the rows from `begin` to `end`, a tile at a time.
void execute_rows(std::span<const ArrayInstruction> body, const Memory& memory, std::size_t begin,
                  std::size_t end);

}  // namespace pushforward
