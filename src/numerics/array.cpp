#include "pushforward/numerics/array.hpp"

#include <fmt/format.h>

#include <utility>

#include "pushforward/numerics/error.hpp"

namespace pushforward {

std::size_t element_count(const Shape& shape) {
  std::size_t count = 1;
  for (const std::size_t length : shape) {
    if (__builtin_mul_overflow(count, length, &count)) {
      throw InputError("an array of shape " + describe(shape) + " is too large");
    }
  }
  return count;
}

std::string describe(const Shape& shape) {
  return shape.empty() ? "scalar" : fmt::format("[{}]", fmt::join(shape, ", "));
}

std::string element_name(const std::string& name, const Shape& shape, std::size_t position) {
  if (shape.empty()) return name;
  Shape indices(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; position /= shape[axis]) {
    indices[axis] = position % shape[axis] + 1;
  }
  return fmt::format("{}[{}]", name, fmt::join(indices, ","));
}

Array::Array(std::vector<double> values) : shape_{values.size()} {
  auto stored = std::make_shared<const std::vector<double>>(std::move(values));
  values_ = *stored;
  owner_ = std::move(stored);
}

Array::Array(Shape shape, std::vector<double> values) : Array(std::move(values)) {
  *this = Array(std::move(shape), values_, owner_);
}

Array::Array(Shape shape, std::span<const double> values, std::shared_ptr<const void> owner)
    : shape_(std::move(shape)), owner_(std::move(owner)), values_(values) {
  if (element_count(shape_) != values_.size()) {
    throw InputError(fmt::format("{} values do not fill shape {}", size(), describe(shape_)));
  }
}

Array Array::view(Shape shape, std::size_t first) const {
  const std::size_t count = element_count(shape);
  return {std::move(shape), values_.subspan(first, count), owner_};
}

}  // namespace pushforward
