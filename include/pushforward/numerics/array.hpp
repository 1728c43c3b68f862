#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

namespace pushforward {

/// The length of each axis; empty for a scalar. Elements are stored row-major.
using Shape = std::vector<std::size_t>;

std::size_t element_count(const Shape& shape);
/// "scalar", "[8]" or "[3, 2]".
std::string describe(const Shape& shape);
/// "mu", "theta[3]" or "A[2,1]": the 1-based name of the element at a 0-based flat position.
std::string element_name(const std::string& name, const Shape& shape, std::size_t position);

/// An immutable array of numbers. Copies share their values.
class Array {
 public:
  Array() : Array(std::vector<double>{}) {}
  Array(double value) : Array(Shape{}, std::vector<double>{value}) {}
  Array(std::vector<double> values);
  Array(std::initializer_list<double> values) : Array(std::vector<double>(values)) {}
  /// Throws InputError unless there is one value per element.
  Array(Shape shape, std::vector<double> values);
  /// Views values that `owner` keeps alive and unchanged.
  Array(Shape shape, std::span<const double> values, std::shared_ptr<const void> owner);

  const Shape& shape() const { return shape_; }
  std::size_t size() const { return values_.size(); }
  std::span<const double> values() const { return values_; }
  double operator[](std::size_t position) const { return values_[position]; }

  /// A view of the elements from `first` on, in another shape.
  Array view(Shape shape, std::size_t first = 0) const;

 private:
  Shape shape_;
  std::shared_ptr<const void> owner_;
  std::span<const double> values_;
};

}  // namespace pushforward
