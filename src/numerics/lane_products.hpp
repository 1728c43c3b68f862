#pragma once

#include <cstddef>

#include "pushforward/numerics/lanes.hpp"

namespace pushforward {

/// A different matrix in each lane.
struct LaneMatrix {
  const Lanes* values;
  std::size_t row_step;
  std::size_t column_step;

  const Lanes& operator()(std::size_t i, std::size_t j) const {
    return values[i * row_step + j * column_step];
  }
};

struct ProductSize {
  std::size_t rows;
  std::size_t inner;
  std::size_t columns;
};

/// result += a b, lane by lane, with `result` row-major.
void add_product(const LaneMatrix& a, const LaneMatrix& b, const ProductSize& size, Lanes* result);

}  // namespace pushforward
