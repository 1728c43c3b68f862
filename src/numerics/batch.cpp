#include "pushforward/numerics/batch.hpp"

#include <algorithm>

namespace pushforward {

Batch::Batch(const Matrix& rows) : Batch(rows.rows(), rows.columns()) {
  for (std::size_t i = 0; i < size_; ++i) set_point(i, rows.row(i));
}

std::vector<double> Batch::point(std::size_t index) const {
  std::vector<double> coordinates(dimension_);
  for (std::size_t j = 0; j < dimension_; ++j) coordinates[j] = (*this)(index, j);
  return coordinates;
}

void Batch::set_point(std::size_t index, std::span<const double> coordinates) {
  for (std::size_t j = 0; j < dimension_; ++j) (*this)(index, j) = coordinates[j];
}

void Batch::copy_point(std::size_t index, const Batch& source, std::size_t source_index) {
  for (std::size_t j = 0; j < dimension_; ++j) (*this)(index, j) = source(source_index, j);
}

void Batch::resize(std::size_t points) {
  size_ = points;
  lanes_.resize(blocks() * dimension_);
}

void Batch::append(const Batch& other) {
  const std::size_t first = size_;
  const std::size_t added = other.size();
  if (first == 0) dimension_ = other.dimension();
  resize(first + added);
  if (first % kLanes == 0) {
    std::copy_n(other.lanes_.begin(), blocks_for(added) * dimension_,
                lanes_.begin() + first / kLanes * dimension_);
    return;
  }
  for (std::size_t i = 0; i < added; ++i) copy_point(first + i, other, i);
}

Batch Batch::select(std::span<const std::size_t> indices) const {
  Batch selected(indices.size(), dimension_);
  for (std::size_t i = 0; i < indices.size(); ++i) selected.copy_point(i, *this, indices[i]);
  return selected;
}

Matrix Batch::rows() const {
  Matrix rows(size_, dimension_);
  for (std::size_t i = 0; i < size_; ++i) {
    for (std::size_t j = 0; j < dimension_; ++j) rows(i, j) = (*this)(i, j);
  }
  return rows;
}

}  // namespace pushforward
