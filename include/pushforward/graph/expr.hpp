#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pushforward/numerics/array.hpp"
#include "pushforward/numerics/lanes.hpp"

namespace pushforward {

struct Node;

/// 0-based positions in a flat array.
using Positions = std::vector<std::uint32_t>;

/// A flat array of numbers at one point: a node of the graph, immutable and cheap to copy.
/// Whatever depends on constants alone is computed at once, and is a constant itself.
class Expr {
 public:
  /// No value: a gradient of zero, or an argument left out.
  Expr() = default;
  Expr(double value);
  explicit Expr(const Array& values);
  explicit Expr(std::shared_ptr<const Node> node) : node_(std::move(node)) {}

  /// A new unknown: a program's input, or a placeholder to substitute.
  static Expr input(std::size_t size);
  /// New independent draws, uniform on (0, 1). A Frame's draw_noise() fills them.
  static Expr noise(std::size_t size);

  explicit operator bool() const { return node_ != nullptr; }
  std::size_t size() const;
  bool is_constant() const;
  /// The values of a constant.
  const Array& constant() const;

  /// Identity: equal pointers mean the same node.
  const Node* node() const { return node_.get(); }
  const Node* operator->() const { return node_.get(); }

 private:
  friend struct Node;
  std::shared_ptr<const Node> node_;
};

// Element-wise operations. Operands have one size, or size 1. Comparisons give 0 or 1, and 0 for
// NaN.
Expr operator+(const Expr& a, const Expr& b);
Expr operator-(const Expr& a, const Expr& b);
Expr operator*(const Expr& a, const Expr& b);
Expr operator/(const Expr& a, const Expr& b);
Expr operator-(const Expr& a);
Expr square(const Expr& a);
Expr sqrt(const Expr& a);
Expr less(const Expr& a, const Expr& b);
Expr less_equal(const Expr& a, const Expr& b);
Expr equal(const Expr& a, const Expr& b);
/// a * b, but 0 where a is 0, even if b is infinite or NaN.
Expr multiply_or_zero(const Expr& a, const Expr& b);
/// `a` where the condition is not 0, else `b`. A NaN in the branch not taken reaches neither the
/// value nor the gradient.
Expr select(const Expr& condition, const Expr& a, const Expr& b);

/// An element-wise function of up to four arguments, defined in one place with static lifetime.
struct Primitive {
  std::string_view name;
  /// Each argument has `count` elements. The result overlaps none of them.
  void (*evaluate)(const Lanes* const* arguments, Lanes* result, std::size_t count);
  /// The derivative in argument `which`; an empty Expr is zero. Null if all are zero.
  Expr (*partial)(std::size_t which, std::span<const Expr> arguments, const Expr& result);
  /// Optional: the sum of the results, where that is cheaper than each of them.
  Lanes (*total)(const Lanes* const* arguments, std::size_t count) = nullptr;
  /// Optional: a cheaper equal of the function of these arguments, or an empty Expr.
  Expr (*simplify)(std::span<const Expr> arguments) = nullptr;
};
Expr apply(const Primitive& primitive, std::vector<Expr> arguments);

/// result[i] = a[positions[i]].
Expr gather(const Expr& a, Positions positions);
Expr slice(const Expr& a, std::size_t first, std::size_t count);
/// `a` itself if it has that size, else `size` copies of its one element.
Expr broadcast(const Expr& a, std::size_t size);
/// result[positions[i]] += a[i], from `size` zeros.
Expr scatter_sum(const Expr& a, Positions positions, std::size_t size);
Expr sum(const Expr& a);
Expr concatenate(std::span<const Expr> parts);
/// result[i] = table[positions[i]], for 0-based positions that vary between points. A position
/// outside the table gives NaN. With `repeats`, the caller promises that each of that many equal
/// parts of the positions stays within the matching part of the table.
Expr pick(const Expr& table, const Expr& positions, std::size_t repeats = 1);
/// The product of a constant matrix, which is never copied, and a vector.
Expr linear(const Array& matrix, const Expr& vector);

/// An operation on whole arrays with its own algorithm: a factorisation, an ODE, a user's function.
class Routine {
 public:
  using Arguments = std::span<const std::span<const Lanes>>;
  using Runner = std::function<void(Arguments arguments, std::span<Lanes> result)>;

  virtual ~Routine() = default;
  virtual std::string_view name() const = 0;
  /// A function that owns whatever scratch space it needs. Each Frame asks for its own.
  virtual Runner runner() const = 0;
  /// The adjoint of each argument, given the result's; an empty Expr is zero. They are usually
  /// slices of one call of another Routine.
  virtual std::vector<Expr> pull_back(std::span<const Expr> arguments, const Expr& result,
                                      const Expr& adjoint) const = 0;
  virtual bool differentiable() const { return true; }
  /// The number of equal parts of an argument that each affect only the matching part of the
  /// result. It lets discrete variables be summed out row by row.
  virtual std::size_t repeats(std::size_t /*argument*/) const { return 1; }
  /// Why the result is NaN at these arguments, in the user's terms; empty if it has nothing to say.
  virtual std::string explain_failure(Arguments /*arguments*/) const { return {}; }
};
Expr call(std::shared_ptr<const Routine> routine, std::vector<Expr> arguments, std::size_t size);

}  // namespace pushforward
