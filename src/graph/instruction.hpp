#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "pushforward/graph/node.hpp"
#include "pushforward/graph/program.hpp"

namespace pushforward {

/// Rows that a loop takes at a time: a dozen temporaries of this length fit the first-level cache.
inline constexpr std::size_t kTileRows = 32;

enum class Opcode : std::uint8_t {
  // result[i] = f(a[i], b[i], c[i])
  kCopy,
  kNegate,
  kSquare,
  kSqrt,
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kLess,
  kLessEqual,
  kEqual,
  kMultiplyOrZero,
  kSelect,
  kMultiplyAdd,       ///< a * b + c
  kMultiplySubtract,  ///< a * b - c
  kSubtractProduct,   ///< c - a * b
  kApply,
  // result[i] from the whole of a
  kGather,
  kPick,
  kLinear,
  // Reductions: each row adds to the whole result, which starts at zero.
  kSum,
  kDot,
  kApplyAndSum,
  kScatterSum,
  kPlace,
  kLinearTransposed,
  // The rest occur in the main sequence alone.
  kClear,  ///< Zeroes a result.
  kArray,  ///< Runs array instruction `a` on `b` rows.
  kLoop,   ///< Runs loop `a`.
  kCall,   ///< Runs call `a`.
};

/// The instruction that computes an operation, for those that have one.
Opcode opcode_of(Op op);

constexpr bool is_arithmetic(Opcode code) { return code < Opcode::kApply; }
constexpr bool is_reduction(Opcode code) { return code >= Opcode::kSum && code < Opcode::kClear; }

/// Where an array instruction finds an array.
struct Operand {
  enum class Region : std::uint8_t {
    kFixed,    ///< In the frame's memory.
    kRows,     ///< The same, but moving along with the tile.
    kScratch,  ///< In the running thread's own share of scratch space.
    kStream,   ///< A constant that is equal in all lanes, so is stored once; `offset` numbers it.
  };
  std::uint32_t offset = 0;
  Region region = Region::kFixed;
  /// 0 repeats one element for every row.
  std::uint8_t stride = 1;
};

struct ArrayInstruction {
  Opcode opcode = Opcode::kCopy;
  /// The length of the array that is read or written whole: a table, or a matrix's row.
  std::uint32_t width = 0;
  Operand result;
  std::array<Operand, 4> operands;
  /// A Primitive, positions or a matrix's values.
  const void* detail = nullptr;
};

/// A step of the main sequence. For arithmetic on single elements the fields are memory offsets.
struct Instruction {
  Opcode opcode = Opcode::kCopy;
  std::uint32_t result = 0;
  std::uint32_t a = 0;
  std::uint32_t b = 0;
  std::uint32_t c = 0;
};

/// Instructions on long arrays, run together tile by tile. The rows are cut into chunks for the
/// threads; their number depends on the program alone, and so does the order of every sum.
struct Loop {
  std::vector<ArrayInstruction> body;
  std::size_t rows = 0;
  std::size_t chunks = 1;
  std::size_t scratch_per_chunk = 0;
};

/// A stretch of a frame's memory.
struct Extent {
  std::size_t offset = 0;
  std::size_t size = 0;
};

struct Call {
  std::shared_ptr<const Routine> routine;
  std::vector<Extent> arguments;
  Extent result;
};

struct Program::Code {
  std::vector<Instruction> main;
  std::vector<ArrayInstruction> arrays;
  std::vector<Loop> loops;
  std::vector<Call> calls;

  std::size_t memory_size = 0;
  std::size_t scratch_size = 0;
  std::vector<Extent> inputs;
  std::vector<Extent> outputs;
  Extent noise;
  /// Constants that each frame copies into all lanes, with their offsets.
  std::vector<std::pair<std::size_t, Array>> preloaded;
  std::vector<const double*> streams;
  /// Keeps alive what the instructions point to.
  std::vector<Node::Detail> details;
  double cost = 0;
};

}  // namespace pushforward
