#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "pushforward/numerics/lanes.hpp"
#include "pushforward/numerics/matrix.hpp"

namespace pushforward {

/// Points of one dimension, stored in blocks of kLanes: a block holds one Lanes per coordinate.
/// Lanes of the last block past size() are padding, and may hold anything.
class Batch {
 public:
  Batch() = default;
  Batch(std::size_t points, std::size_t dimension)
      : size_(points), dimension_(dimension), lanes_(blocks_for(points) * dimension) {}
  /// One point per row.
  explicit Batch(const Matrix& rows);

  std::size_t size() const { return size_; }
  std::size_t dimension() const { return dimension_; }
  std::size_t blocks() const { return blocks_for(size_); }

  std::span<Lanes> block(std::size_t b) { return lanes().subspan(b * dimension_, dimension_); }
  std::span<const Lanes> block(std::size_t b) const {
    return lanes().subspan(b * dimension_, dimension_);
  }
  /// Every block, one after the other.
  std::span<Lanes> lanes() { return lanes_; }
  std::span<const Lanes> lanes() const { return lanes_; }

  double& operator()(std::size_t point, std::size_t coordinate) {
    return lanes_[point / kLanes * dimension_ + coordinate][point % kLanes];
  }
  double operator()(std::size_t point, std::size_t coordinate) const {
    return lanes_[point / kLanes * dimension_ + coordinate][point % kLanes];
  }

  std::vector<double> point(std::size_t index) const;
  void set_point(std::size_t index, std::span<const double> coordinates);
  void copy_point(std::size_t index, const Batch& source, std::size_t source_index);

  /// Keeps the leading points.
  void resize(std::size_t points);
  void append(const Batch& other);
  Batch select(std::span<const std::size_t> indices) const;
  Matrix rows() const;

 private:
  std::size_t size_ = 0;
  std::size_t dimension_ = 0;
  std::vector<Lanes> lanes_;
};

}  // namespace pushforward
