// Taking Tensors apart and putting them together.
#include <cmath>
#include <numeric>

#include "graph/build.hpp"
#include "pushforward/graph/tensor.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

Expr counting(std::size_t count) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 0.0);
  return Expr(Array(std::move(values)));
}

Shape followed_by(Shape shape, const Shape& rest) {
  shape.insert(shape.end(), rest.begin(), rest.end());
  return shape;
}

void check_subscript(const Tensor& subscript, std::size_t length) {
  for (const double i : subscript.flat().constant().values()) {
    if (!(i >= 0 && i < static_cast<double>(length) && i == std::floor(i))) {
      throw InputError("an index is not a whole number from 1 to " + std::to_string(length));
    }
  }
}

/// Numbers each combination of the subscripts, row-major, counting on through the repeats of `a`.
Tensor row_numbers(const Tensor& a, std::span<const Tensor> subscripts) {
  Tensor rows(counting(a.repeats()), {}, a.repeats());
  for (std::size_t axis = 0; axis < subscripts.size(); ++axis) {
    Tensor subscript = subscripts[axis];
    const auto length = static_cast<double>(a.shape()[axis]);
    if (subscript.is_constant()) {
      check_subscript(subscript, a.shape()[axis]);
    } else if (a.repeats() > 1 || subscripts.size() > 1) {
      // One out of range must not reach into another row.
      const Tensor inside = less_equal(0.0, subscript) * less(subscript, length);
      subscript = select(inside, subscript, std::nan(""));
    }
    rows = rows.reshape(followed_by(rows.shape(), Shape(subscript.rank(), 1))) * length + subscript;
  }
  return rows;
}

/// Rows of `width` elements each, with no copy if they follow one another.
Expr gather_rows(const Expr& flat, std::span<const double> rows, std::size_t width) {
  bool adjacent = !rows.empty();
  for (std::size_t i = 1; adjacent && i < rows.size(); ++i) adjacent = rows[i] == rows[i - 1] + 1;
  if (adjacent) return slice(flat, static_cast<std::size_t>(rows[0]) * width, rows.size() * width);
  Positions positions;
  positions.reserve(rows.size() * width);
  for (const double row : rows) {
    const std::size_t first = static_cast<std::size_t>(row) * width;
    for (std::size_t j = 0; j < width; ++j) positions.push_back(first + j);
  }
  return gather(flat, std::move(positions));
}

/// The parts end to end within each repeat.
Tensor join_repeats(std::span<const Tensor> parts, Shape shape) {
  const std::size_t repeats = common_repeats(parts);
  std::vector<Expr> flats;
  for (const Tensor& part : parts) flats.push_back(part.flat());
  if (repeats == 1) return {concatenate(flats), std::move(shape)};
  Positions positions;
  for (std::size_t repeat = 0; repeat < repeats; ++repeat) {
    std::size_t start = 0;
    for (const Tensor& part : parts) {
      const std::size_t first = start + (part.repeats() == 1 ? 0 : repeat * part.size());
      for (std::size_t i = 0; i < part.size(); ++i) positions.push_back(first + i);
      start += part.flat().size();
    }
  }
  return {gather(concatenate(flats), std::move(positions)), std::move(shape), repeats};
}

[[noreturn]] void refuse_to_join(const Tensor& a, const Tensor& b) {
  throw InputError("cannot join shapes " + describe(a.shape()) + " and " + describe(b.shape()));
}

}  // namespace

Tensor take(const Tensor& a, const Positions& positions, Shape shape) {
  Positions all;
  all.reserve(a.repeats() * positions.size());
  const std::size_t size = a.size();
  for (std::size_t repeat = 0; repeat < a.repeats(); ++repeat) {
    for (const std::uint32_t position : positions) all.push_back(repeat * size + position);
  }
  return {gather(a.flat(), std::move(all)), std::move(shape), a.repeats()};
}

Tensor index(const Tensor& a, std::span<const Tensor> subscripts) {
  if (subscripts.size() > a.rank()) {
    throw InputError(std::to_string(subscripts.size()) + " indices are too many for shape " +
                     describe(a.shape()));
  }
  const Shape rest(a.shape().begin() + static_cast<std::ptrdiff_t>(subscripts.size()),
                   a.shape().end());
  const std::size_t width = element_count(rest);
  const Tensor rows = row_numbers(a, subscripts);
  Shape shape = followed_by(rows.shape(), rest);
  if (rows.is_constant()) {
    return {gather_rows(a.flat(), rows.flat().constant().values(), width), shape, rows.repeats()};
  }
  const Tensor positions =
      rows.reshape(followed_by(rows.shape(), {1})) * static_cast<double>(width) +
      Tensor(counting(width), {width});
  return {pick(a.flat(), positions.flat(), a.repeats()), std::move(shape), rows.repeats()};
}

Tensor stack(std::span<const Tensor> parts) {
  if (parts.empty()) return Array();
  for (const Tensor& part : parts) {
    if (part.shape() != parts[0].shape()) refuse_to_join(parts[0], part);
  }
  return join_repeats(parts, followed_by({parts.size()}, parts[0].shape()));
}

Tensor concatenate(std::span<const Tensor> parts) {
  if (parts.empty()) return Array();
  // A scalar counts as a vector of one element.
  Shape shape = parts[0].rank() == 0 ? Shape{1} : parts[0].shape();
  shape[0] = 0;
  for (const Tensor& part : parts) {
    Shape own = part.rank() == 0 ? Shape{1} : part.shape();
    own[0] += shape[0];
    shape[0] = own[0];
    if (own != shape) refuse_to_join(parts[0], part);
  }
  return join_repeats(parts, std::move(shape));
}

Tensor transpose(const Tensor& matrix) {
  if (matrix.rank() < 2) return matrix;
  if (matrix.rank() > 2) throw InputError("cannot transpose shape " + describe(matrix.shape()));
  const std::size_t rows = matrix.shape()[0];
  const std::size_t columns = matrix.shape()[1];
  Positions positions(rows * columns);
  for (std::size_t i = 0; i < positions.size(); ++i) positions[i] = i % rows * columns + i / rows;
  return take(matrix, positions, {columns, rows});
}

}  // namespace pushforward
