#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "pushforward/graph/expr.hpp"

namespace pushforward {

enum class Op : std::uint8_t {
  kConstant,  ///< Holds an Array.
  kInput,
  kNoise,
  // Element-wise, from kAdd to kApply.
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kNegate,
  kSquare,
  kSqrt,
  kLess,
  kLessEqual,
  kEqual,
  kMultiplyOrZero,
  kSelect,
  kApply,  ///< Holds a Primitive.
  kBroadcast,
  kMark,        ///< Holds a number that is its identity, and survives rebuild().
  kSlice,       ///< Holds the first position.
  kGather,      ///< Holds Positions.
  kScatterSum,  ///< Holds Positions.
  kSum,
  kConcatenate,       ///< Holds Positions: where each part starts.
  kPick,              ///< Holds its repeats.
  kPlace,             ///< The adjoint of kPick: result[positions[i]] += values[i].
  kLinear,            ///< Holds the matrix.
  kLinearTransposed,  ///< Holds the matrix, not transposed.
  kCall,              ///< Holds a Routine.
};

constexpr bool is_elementwise(Op op) { return op >= Op::kAdd && op <= Op::kApply; }

/// What an Expr points to. Only passes over the graph need it.
struct Node {
  using Detail = std::variant<std::monostate, Array, const Primitive*, std::size_t,
                              std::shared_ptr<const Positions>, std::shared_ptr<const Routine>>;

  Node(Op operation, std::size_t length, std::vector<Expr> operands, Detail held);
  Node(const Node&) = delete;
  Node& operator=(const Node&) = delete;
  /// Frees a chain of any length without recursion.
  ~Node();

  const Array& array() const { return std::get<Array>(detail); }
  const Primitive& primitive() const { return *std::get<const Primitive*>(detail); }
  std::size_t first() const { return std::get<std::size_t>(detail); }
  const Positions& positions() const { return *std::get<std::shared_ptr<const Positions>>(detail); }
  const Routine& routine() const { return *std::get<std::shared_ptr<const Routine>>(detail); }

  Op op;
  std::size_t size;
  std::vector<Expr> arguments;
  Detail detail;
};

/// The operation of `node` on other arguments of the same sizes, folded and simplified.
Expr rebuild(const Node& node, std::vector<Expr> arguments);

/// Every node that `roots` depend on, and the roots, each after its arguments.
std::vector<Expr> topological_order(std::span<const Expr> roots);

}  // namespace pushforward
