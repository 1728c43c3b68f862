#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

#include "pushforward/graph/expr.hpp"

namespace pushforward {

/// Numbers the elements of a growing array in the order of their definition. An element's cell is
/// its flat position in an array of shape capacity().
class ElementTable {
 public:
  static constexpr std::uint32_t kUndefined = std::numeric_limits<std::uint32_t>::max();

  const Shape& capacity() const { return capacity_; }
  /// How many elements are defined.
  std::size_t size() const { return cells_.size(); }
  std::uint32_t number(std::uint32_t cell) const {
    return numbers_.empty() ? kUndefined : numbers_[cell];
  }
  std::uint32_t cell(std::uint32_t number) const { return cells_[number]; }

  /// Moves the elements to their cells in another capacity, which holds them all.
  void lay_out(Shape capacity);
  /// Gives an undefined element the next number.
  void append(std::uint32_t cell);
  /// Keeps the first `size` elements.
  void truncate(std::size_t size);

 private:
  Shape capacity_;
  Positions numbers_;  ///< By cell; empty until the first element.
  Positions cells_;    ///< By number.
};

}  // namespace pushforward
