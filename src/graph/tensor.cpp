// Shapes, broadcasting and element-wise operations.
#include "pushforward/graph/tensor.hpp"

#include <algorithm>
#include <array>

#include "graph/build.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

/// For each element of `to`, the position in `from` that broadcasts to it.
Positions broadcast_positions(const Shape& from, const Shape& to) {
  Positions positions{0};
  positions.reserve(element_count(to));
  std::size_t stride = 1;
  for (std::size_t back = 1; back <= to.size(); ++back) {
    const std::size_t length = from[from.size() - back];
    const std::size_t inner = positions.size();
    positions.resize(inner * to[to.size() - back]);
    for (std::size_t i = inner; i < positions.size(); ++i) {
      positions[i] = positions[i - inner] + (length == 1 ? 0 : stride);
    }
    stride *= length;
  }
  return positions;
}

template <class... Tensors>
Tensor lift(Op op, const Tensors&... tensors) {
  return elementwise(std::array{tensors...}, [op](std::span<const Expr> flats) {
    return make_elementwise(op, {flats.begin(), flats.end()});
  });
}

}  // namespace

Tensor::Tensor(Expr flat, Shape shape, std::size_t repeats)
    : flat_(std::move(flat)), shape_(std::move(shape)), repeats_(repeats) {
  if (flat_.size() != repeats_ * size()) {
    throw InputError(std::to_string(flat_.size() / std::max<std::size_t>(repeats_, 1)) +
                     " values do not fill shape " + describe(shape_));
  }
}

Shape broadcast_shapes(const Shape& a, const Shape& b) {
  if (a.size() < b.size()) return broadcast_shapes(b, a);
  Shape shape = a;
  for (std::size_t back = 1; back <= b.size(); ++back) {
    std::size_t& length = shape[a.size() - back];
    const std::size_t other = b[b.size() - back];
    if (length != other && length != 1 && other != 1) {
      throw InputError("shapes " + describe(a) + " and " + describe(b) + " do not match");
    }
    if (length == 1) length = other;
  }
  return shape;
}

Tensor broadcast_to(const Tensor& a, const Shape& shape, std::size_t repeats) {
  if (a.shape() == shape && a.repeats() == repeats) return a;
  if (broadcast_shapes(shape, a.shape()) != shape || (a.repeats() != 1 && a.repeats() != repeats)) {
    throw InputError("shape " + describe(a.shape()) + " does not broadcast to " + describe(shape));
  }
  Shape to = shape;
  to.insert(to.begin(), repeats);
  const std::size_t size = element_count(to);
  if (a.flat().size() == 1 || a.flat().size() == size) {
    return {broadcast(a.flat(), size), shape, repeats};
  }
  Shape from(to.size() - a.rank(), 1);
  from[0] = a.repeats();
  from.insert(from.end(), a.shape().begin(), a.shape().end());
  return {gather(a.flat(), broadcast_positions(from, to)), shape, repeats};
}

std::size_t common_repeats(std::span<const Tensor> tensors) {
  std::size_t repeats = 1;
  for (const Tensor& tensor : tensors) {
    if (tensor.repeats() == 1) continue;
    if (repeats != 1 && repeats != tensor.repeats()) {
      throw InputError("lengths " + std::to_string(repeats) + " and " +
                       std::to_string(tensor.repeats()) + " do not match");
    }
    repeats = tensor.repeats();
  }
  return repeats;
}

Tensor elementwise(std::span<const Tensor> arguments,
                   const std::function<Expr(std::span<const Expr>)>& function) {
  Shape shape;
  for (const Tensor& argument : arguments) shape = broadcast_shapes(shape, argument.shape());
  const std::size_t repeats = common_repeats(arguments);
  std::vector<Expr> flats;
  flats.reserve(arguments.size());
  for (const Tensor& argument : arguments) {
    const bool single = argument.flat().size() == 1;
    flats.push_back(single ? argument.flat() : broadcast_to(argument, shape, repeats).flat());
  }
  return {broadcast(function(flats), repeats * element_count(shape)), shape, repeats};
}

Tensor apply(const Primitive& primitive, std::span<const Tensor> arguments) {
  return elementwise(arguments, [&](std::span<const Expr> flats) {
    return apply(primitive, std::vector<Expr>(flats.begin(), flats.end()));
  });
}

Tensor operator+(const Tensor& a, const Tensor& b) { return lift(Op::kAdd, a, b); }
Tensor operator-(const Tensor& a, const Tensor& b) { return lift(Op::kSubtract, a, b); }
Tensor operator*(const Tensor& a, const Tensor& b) { return lift(Op::kMultiply, a, b); }
Tensor operator/(const Tensor& a, const Tensor& b) { return lift(Op::kDivide, a, b); }
Tensor operator-(const Tensor& a) { return a.with_flat(-a.flat()); }
Tensor square(const Tensor& a) { return a.with_flat(square(a.flat())); }
Tensor sqrt(const Tensor& a) { return a.with_flat(sqrt(a.flat())); }
Tensor less(const Tensor& a, const Tensor& b) { return lift(Op::kLess, a, b); }
Tensor less_equal(const Tensor& a, const Tensor& b) { return lift(Op::kLessEqual, a, b); }
Tensor equal(const Tensor& a, const Tensor& b) { return lift(Op::kEqual, a, b); }
Tensor multiply_or_zero(const Tensor& a, const Tensor& b) {
  return lift(Op::kMultiplyOrZero, a, b);
}
Tensor select(const Tensor& condition, const Tensor& a, const Tensor& b) {
  return lift(Op::kSelect, condition, a, b);
}

}  // namespace pushforward
