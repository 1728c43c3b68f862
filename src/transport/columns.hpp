#pragma once

#include <cstddef>
#include <numeric>
#include <span>
#include <vector>

#include "numerics/lane_algebra.hpp"
#include "pushforward/numerics/batch.hpp"

namespace pushforward {

/// One number for each draw. Its padding is finite, and has no weight.
using Column = std::vector<Lanes>;

inline double sum_of_lanes(const Lanes& lanes) {
  return std::accumulate(lanes.values.begin(), lanes.values.end(), 0.0);
}

inline double column_dot(const Column& a, const Column& b) {
  return sum_of_lanes(lane_algebra::dot(a, b));
}

/// Element by element.
inline Column column_product(Column a, const Column& b) {
  for (std::size_t i = 0; i < a.size(); ++i) {
    const Lanes factor = b[i];
    for (std::size_t lane = 0; lane < kLanes; ++lane) a[i][lane] *= factor[lane];
  }
  return a;
}

inline Column as_column(std::span<const double> values) {
  Column column(blocks_for(values.size()));
  for (std::size_t i = 0; i < values.size(); ++i) column[i / kLanes][i % kLanes] = values[i];
  return column;
}

inline Column column_of(const Batch& batch, std::size_t coordinate) {
  Column column(batch.blocks());
  for (std::size_t b = 0; b < column.size(); ++b) column[b] = batch.block(b)[coordinate];
  return column;
}

/// The batch whose coordinates are these columns, of which there is at least one.
inline Batch side_by_side(std::span<const Column> columns) {
  Batch batch(columns[0].size() * kLanes, columns.size());
  for (std::size_t j = 0; j < columns.size(); ++j) {
    for (std::size_t b = 0; b < batch.blocks(); ++b) batch.block(b)[j] = columns[j][b];
  }
  return batch;
}

/// Each point times its factor.
inline Batch scale_points(Batch batch, const Column& factors) {
  for (std::size_t b = 0; b < batch.blocks(); ++b) {
    lane_algebra::combine(factors[b], batch.block(b), Lanes{}, batch.block(b));
  }
  return batch;
}

}  // namespace pushforward
