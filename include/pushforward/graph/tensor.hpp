#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <variant>
#include <vector>

#include "pushforward/graph/expr.hpp"

namespace pushforward {

/// An expression with a shape: the value that models compute with.
///
/// It holds `repeats` arrays of that shape, one after the other: one for each step of a loop that
/// runs all at once, or for each independent draw of a site. Operations treat repeats separately,
/// and a Tensor with one repeat stands for any number. Shapes that do not fit throw InputError.
class Tensor {
 public:
  Tensor() = default;
  Tensor(double value) : Tensor(Expr(value), {}) {}
  Tensor(const Array& values) : Tensor(Expr(values), values.shape()) {}
  /// `flat` has repeats * element_count(shape) elements.
  Tensor(Expr flat, Shape shape, std::size_t repeats = 1);

  explicit operator bool() const { return static_cast<bool>(flat_); }
  const Expr& flat() const { return flat_; }
  const Shape& shape() const { return shape_; }
  std::size_t rank() const { return shape_.size(); }
  /// Elements in one repeat.
  std::size_t size() const { return element_count(shape_); }
  std::size_t repeats() const { return repeats_; }
  bool is_constant() const { return flat_.is_constant(); }

  /// The same shape and repeats around other values.
  Tensor with_flat(Expr flat) const { return {std::move(flat), shape_, repeats_}; }
  Tensor reshape(Shape shape) const { return {flat_, std::move(shape), repeats_}; }

 private:
  Expr flat_;
  Shape shape_;
  std::size_t repeats_ = 1;
};

/// The shape that both broadcast to, by NumPy's rule.
Shape broadcast_shapes(const Shape& a, const Shape& b);
Tensor broadcast_to(const Tensor& a, const Shape& shape, std::size_t repeats);
/// The repeats that all of them have or stand for.
std::size_t common_repeats(std::span<const Tensor> tensors);

/// Broadcasts the arguments, and applies an element-wise function to their flat values.
Tensor elementwise(std::span<const Tensor> arguments,
                   const std::function<Expr(std::span<const Expr>)>& function);
Tensor apply(const Primitive& primitive, std::span<const Tensor> arguments);

Tensor operator+(const Tensor& a, const Tensor& b);
Tensor operator-(const Tensor& a, const Tensor& b);
Tensor operator*(const Tensor& a, const Tensor& b);
Tensor operator/(const Tensor& a, const Tensor& b);
Tensor operator-(const Tensor& a);
Tensor square(const Tensor& a);
Tensor sqrt(const Tensor& a);
Tensor less(const Tensor& a, const Tensor& b);
Tensor less_equal(const Tensor& a, const Tensor& b);
Tensor equal(const Tensor& a, const Tensor& b);
Tensor multiply_or_zero(const Tensor& a, const Tensor& b);
Tensor select(const Tensor& condition, const Tensor& a, const Tensor& b);

/// In each repeat, the elements at these flat positions, as an array of `shape`.
Tensor take(const Tensor& a, const Positions& positions, Shape shape);
/// Indexes the leading axes. Each subscript is 0-based and of any shape, which takes that axis's
/// place in the result. Constant subscripts must be in range; others give NaN where they are not.
Tensor index(const Tensor& a, std::span<const Tensor> subscripts);
/// Equally shaped parts along a new first axis.
Tensor stack(std::span<const Tensor> parts);
/// Parts end to end along their first axis.
Tensor concatenate(std::span<const Tensor> parts);
Tensor transpose(const Tensor& matrix);

/// The sum of all elements, in each repeat.
Tensor sum(const Tensor& a);
/// The sum along the last axis.
Tensor sum_last(const Tensor& a);
/// The product of vectors and matrices, by NumPy's rule.
Tensor matmul(const Tensor& a, const Tensor& b);

}  // namespace pushforward
