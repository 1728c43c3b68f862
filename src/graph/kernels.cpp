#define PUSHFORWARD_SIMD_FILE "graph/kernels.cpp"
#include "numerics/simd.hpp"

#include <algorithm>
#include <limits>

#include "graph/kernels.hpp"

// clang-format off
#define PUSHFORWARD_EACH_ARITHMETIC(X) \
  X(kCopy) X(kNegate) X(kSquare) X(kSqrt) X(kAdd) X(kSubtract) X(kMultiply) X(kDivide) X(kLess) \
  X(kLessEqual) X(kEqual) X(kMultiplyOrZero) X(kSelect) X(kMultiplyAdd) X(kMultiplySubtract) \
  X(kSubtractProduct)
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace pushforward::HWY_NAMESPACE {
namespace {

constexpr std::size_t arity(Opcode code) {
  if (code == Opcode::kDot) return 2;
  return code < Opcode::kAdd ? 1 : code < Opcode::kSelect ? 2 : 3;
}

template <Opcode kCode>
HWY_INLINE Pack formula(const Pack& a, const Pack& b = 0.0, const Pack& c = 0.0) {
  using enum Opcode;
  if constexpr (kCode == kNegate) return -a;
  if constexpr (kCode == kSquare) return a * a;
  if constexpr (kCode == kSqrt) return sqrt(a);
  if constexpr (kCode == kAdd) return a + b;
  if constexpr (kCode == kSubtract) return a - b;
  if constexpr (kCode == kMultiply) return a * b;
  if constexpr (kCode == kDivide) return a / b;
  if constexpr (kCode == kLess) return select(a < b, 1.0, 0.0);
  if constexpr (kCode == kLessEqual) return select(a <= b, 1.0, 0.0);
  if constexpr (kCode == kEqual) return select(a == b, 1.0, 0.0);
  if constexpr (kCode == kMultiplyOrZero) return select(a == 0.0, 0.0, a * b);
  if constexpr (kCode == kSelect) return select(a == 0.0, c, b);
  if constexpr (kCode == kMultiplyAdd) return fma(a, b, c);
  if constexpr (kCode == kMultiplySubtract) return fma(a, b, -c);
  if constexpr (kCode == kSubtractProduct) return fnma(a, b, c);
  return a;
}

/// The rows that an array instruction is to run on.
struct Tile {
  Tile(const Memory& memory, std::size_t first_row, std::size_t row_count)
      : bases{memory.main, memory.main + first_row, memory.scratch},
        streams(memory.streams),
        first(first_row),
        rows(row_count) {}

  HWY_INLINE Lanes* operator[](const Operand& operand) const {
    return bases[static_cast<std::size_t>(operand.region)] + operand.offset;
  }

  Lanes* bases[3];
  const double* const* streams;
  std::size_t first;
  std::size_t rows;
};

struct LaneReader {
  HWY_INLINE Pack next() {
    const Pack value = *at;
    at += stride;
    return value;
  }
  const Lanes* at;
  std::size_t stride;
};

struct StreamReader {
  HWY_INLINE Pack next() { return *at++; }
  const double* at;
};

template <Opcode kCode, class... Readers>
HWY_INLINE void map_rows(Lanes* result, std::size_t rows, Readers... readers) {
#pragma GCC unroll 2
  for (std::size_t i = 0; i < rows; ++i) store(formula<kCode>(readers.next()...), result[i]);
}

/// Two sums in turn, since one would wait for its own additions.
template <class A, class B>
HWY_INLINE void dot_rows(Lanes& result, std::size_t rows, A a, B b) {
  Pack even = result;
  Pack odd = 0.0;
  for (std::size_t i = 0; i + 1 < rows; i += 2) {
    even = fma(a.next(), b.next(), even);
    odd = fma(a.next(), b.next(), odd);
  }
  if (rows % 2 == 1) even = fma(a.next(), b.next(), even);
  store(even + odd, result);
}

/// Chooses a reader for each operand in turn, then runs the loop that is compiled for them.
template <Opcode kCode, class... Readers>
HWY_INLINE void with_readers(const ArrayInstruction& instruction, const Tile& tile,
                             Readers... readers) {
  if constexpr (sizeof...(Readers) < arity(kCode)) {
    const Operand& operand = instruction.operands[sizeof...(Readers)];
    if (operand.region == Operand::Region::kStream) {
      with_readers<kCode>(instruction, tile, readers...,
                          StreamReader{tile.streams[operand.offset] + tile.first});
    } else {
      with_readers<kCode>(instruction, tile, readers..., LaneReader{tile[operand], operand.stride});
    }
  } else if constexpr (kCode == Opcode::kDot) {
    dot_rows(*tile[instruction.result], tile.rows, readers...);
  } else {
    map_rows<kCode>(tile[instruction.result], tile.rows, readers...);
  }
}

/// Adds up each run of equal positions in registers: data is often sorted by group.
void scatter_rows(const Lanes* values, const std::uint32_t* positions, std::size_t rows,
                  Lanes* result) {
  for (std::size_t i = 0; i < rows;) {
    const std::uint32_t position = positions[i];
    Pack total = values[i++];
    while (i < rows && positions[i] == position) total += values[i++];
    store(total + result[position], result[position]);
  }
}

/// result[k] += Σ_j matrix[k * result_step + j * vector_step] * vector[j], for kCount results that
/// stay in registers.
template <std::size_t kCount, bool kAccumulate>
HWY_INLINE void multiply_block(const double* matrix, std::size_t result_step,
                               std::size_t vector_step, std::span<const Lanes> vector,
                               Lanes* result) {
  Pack sums[kCount];
#pragma GCC unroll 4
  for (std::size_t k = 0; k < kCount; ++k) sums[k] = kAccumulate ? Pack(result[k]) : Pack(0.0);
  for (const Lanes& lanes : vector) {
    const Pack element = lanes;
#pragma GCC unroll 4
    for (std::size_t k = 0; k < kCount; ++k) {
      sums[k] = fma(matrix[k * result_step], element, sums[k]);
    }
    matrix += vector_step;
  }
#pragma GCC unroll 4
  for (std::size_t k = 0; k < kCount; ++k) store(sums[k], result[k]);
}

template <bool kAccumulate>
void multiply(const double* matrix, std::size_t result_step, std::size_t vector_step,
              std::span<const Lanes> vector, std::span<Lanes> result) {
  std::size_t k = 0;
  for (; k + 4 <= result.size(); k += 4) {
    multiply_block<4, kAccumulate>(matrix + k * result_step, result_step, vector_step, vector,
                                   &result[k]);
  }
  for (; k < result.size(); ++k) {
    multiply_block<1, kAccumulate>(matrix + k * result_step, result_step, vector_step, vector,
                                   &result[k]);
  }
}

/// Calls visit(row, lane, position), with `width` for a position that is not in the table.
template <class Visit>
HWY_INLINE void for_each_position(const Lanes* positions, std::size_t rows, std::uint32_t width,
                                  Visit visit) {
  for (std::size_t i = 0; i < rows; ++i) {
    const Pack position = positions[i];
    const Mask inside = (position >= 0.0) & (position < width) & (position == floor(position));
    const Lanes checked = to_lanes(select(inside, position, width));
    for (std::size_t lane = 0; lane < kLanes; ++lane) {
      visit(i, lane, static_cast<std::uint32_t>(checked[lane]));
    }
  }
}

void run_primitive(const ArrayInstruction& instruction, const Tile& tile) {
  const auto& primitive = *static_cast<const Primitive*>(instruction.detail);
  const Lanes* arguments[4];
  for (std::size_t k = 0; k < 4; ++k) arguments[k] = tile[instruction.operands[k]];
  Lanes* result = tile[instruction.result];
  if (instruction.opcode == Opcode::kApply) return primitive.evaluate(arguments, result, tile.rows);
  store(Pack(*result) + primitive.total(arguments, tile.rows), *result);
}

void run_indexed(const ArrayInstruction& instruction, const Tile& tile) {
  Lanes* result = tile[instruction.result];
  const Lanes* a = tile[instruction.operands[0]];
  const std::size_t rows = tile.rows;
  const std::uint32_t width = instruction.width;
  const auto* positions = static_cast<const std::uint32_t*>(instruction.detail);
  const auto* matrix = static_cast<const double*>(instruction.detail);
  switch (instruction.opcode) {
    case Opcode::kGather:
      positions += tile.first;
      for (std::size_t i = 0; i < rows; ++i) store(a[positions[i]], result[i]);
      return;
    case Opcode::kScatterSum:
      return scatter_rows(a, positions + tile.first, rows, result);
    case Opcode::kLinear:
      return multiply<false>(matrix + tile.first * width, width, 1, {a, width}, {result, rows});
    case Opcode::kLinearTransposed:
      return multiply<true>(matrix + tile.first * width, 1, width, {a, rows}, {result, width});
    case Opcode::kPick:
      return for_each_position(
          tile[instruction.operands[1]], rows, width, [&](auto i, auto lane, auto at) {
            result[i][lane] = at < width ? a[at][lane] : std::numeric_limits<double>::quiet_NaN();
          });
    default:
      return for_each_position(tile[instruction.operands[1]], rows, width,
                               [&](auto i, auto lane, auto at) {
                                 if (at < width) result[at][lane] += a[i][lane];
                               });
  }
}

void run_array(const ArrayInstruction& instruction, const Tile& tile) {
  static constexpr Lanes kOne = Lanes::all(1);
  switch (instruction.opcode) {
#define PUSHFORWARD_ARRAY_CASE(code) \
  case Opcode::code:                 \
    return with_readers<Opcode::code>(instruction, tile);
    PUSHFORWARD_EACH_ARITHMETIC(PUSHFORWARD_ARRAY_CASE)
    PUSHFORWARD_ARRAY_CASE(kDot)
    case Opcode::kSum:
      return dot_rows(*tile[instruction.result], tile.rows,
                      LaneReader{tile[instruction.operands[0]], 1}, LaneReader{&kOne, 0});
    case Opcode::kApply:
    case Opcode::kApplyAndSum:
      return run_primitive(instruction, tile);
    case Opcode::kClear:
      std::fill_n(tile[instruction.result], tile.rows, Lanes());
      return;
    default:
      return run_indexed(instruction, tile);
  }
}

}  // namespace

void run_main(const Program::Code& code, const Memory& memory,
              const std::function<void(const Instruction&)>& delegate) {
  Lanes* const at = memory.main;
  Tile whole(memory, 0, 0);
  for (const Instruction& step : code.main) {
    switch (step.opcode) {
#define PUSHFORWARD_SCALAR_CASE(code)                                                  \
  case Opcode::code:                                                                   \
    store(formula<Opcode::code>(at[step.a], at[step.b], at[step.c]), at[step.result]); \
    break;
      PUSHFORWARD_EACH_ARITHMETIC(PUSHFORWARD_SCALAR_CASE)
      case Opcode::kArray:
        whole.rows = step.b;
        run_array(code.arrays[step.a], whole);
        break;
      default:
        delegate(step);
    }
  }
}

void run_tiles(std::span<const ArrayInstruction> body, const Memory& memory, std::size_t begin,
               std::size_t end) {
  for (std::size_t first = begin; first < end; first += kTileRows) {
    const Tile tile(memory, first, std::min(kTileRows, end - first));
    for (const ArrayInstruction& instruction : body) run_array(instruction, tile);
  }
}

}  // namespace pushforward::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pushforward {

HWY_EXPORT(run_main);
HWY_EXPORT(run_tiles);

void execute(const Program::Code& code, const Memory& memory,
             const std::function<void(const Instruction&)>& delegate) {
  HWY_DYNAMIC_DISPATCH(run_main)(code, memory, delegate);
}

void execute_rows(std::span<const ArrayInstruction> body, const Memory& memory, std::size_t begin,
                  std::size_t end) {
  HWY_DYNAMIC_DISPATCH(run_tiles)(body, memory, begin, end);
}

}  // namespace pushforward
#endif
