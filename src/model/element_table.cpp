#include "model/element_table.hpp"

#include <utility>

namespace pushforward {

void ElementTable::lay_out(Shape capacity) {
  if (capacity == capacity_) return;
  numbers_.assign(cells_.empty() ? 0 : element_count(capacity), kUndefined);
  for (std::size_t number = 0; number < cells_.size(); ++number) {
    std::size_t rest = cells_[number];
    std::size_t cell = 0;
    std::size_t stride = 1;
    for (std::size_t axis = capacity.size(); axis-- > 0; stride *= capacity[axis]) {
      cell += rest % capacity_[axis] * stride;
      rest /= capacity_[axis];
    }
    cells_[number] = cell;
    numbers_[cell] = number;
  }
  capacity_ = std::move(capacity);
}

void ElementTable::append(std::uint32_t cell) {
  if (numbers_.empty()) numbers_.assign(element_count(capacity_), kUndefined);
  numbers_[cell] = cells_.size();
  cells_.push_back(cell);
}

void ElementTable::truncate(std::size_t size) {
  for (; cells_.size() > size; cells_.pop_back()) numbers_[cells_.back()] = kUndefined;
}

}  // namespace pushforward
