#include "language/steps.hpp"

#include <cmath>
#include <numeric>
#include <utility>

#include "pushforward/numerics/error.hpp"

namespace pushforward {

std::optional<Steps::Local> Steps::find(std::size_t slot) const {
  const Steps* holder = this;
  while (holder != nullptr && !holder->locals_.contains(slot)) holder = holder->parent_;
  if (holder == nullptr) return {};
  const Tensor& value = holder->locals_.at(slot);
  if (holder == this || value.repeats() == 1) return Local{value};
  Positions rows = owners_;
  for (const Steps* between = parent_; between != holder; between = between->parent_) {
    for (auto& row : rows) row = between->owners_[row];
  }
  return Local{repeats_as_axis(value), per_step(rows)};
}

Tensor per_step(std::vector<double> values) {
  const std::size_t count = values.size();
  return {Expr(Array(std::move(values))), {}, count};
}

Tensor per_step(const Positions& values) {
  return per_step(std::vector<double>(values.begin(), values.end()));
}

Positions all_steps(std::size_t count) {
  Positions steps(count);
  std::iota(steps.begin(), steps.end(), 0);
  return steps;
}

Tensor repeats_as_axis(const Tensor& value) {
  Shape shape = value.shape();
  shape.insert(shape.begin(), value.repeats());
  return {value.flat(), std::move(shape)};
}

std::optional<std::size_t> first_nan(const Array& values) {
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (std::isnan(values[i])) return i;
  }
  return {};
}

Fork::Fork(const Tensor& condition) {
  const Array& values = condition.flat().constant();
  for (std::size_t step = 0; step < values.size(); ++step) {
    takers_[values[step] != 0 ? 0 : 1].push_back(step);
  }
}

std::optional<std::size_t> Fork::unanimous() const {
  if (takers_[1].empty()) return 0;
  if (takers_[0].empty()) return 1;
  return {};
}

Tensor Fork::join(const std::array<Tensor, 2>& values) const {
  if (values[0].shape() != values[1].shape()) throw InputError("the branches' shapes differ");
  std::vector<Tensor> parts;
  Positions rows(takers_[0].size() + takers_[1].size());
  std::size_t first = 0;
  for (const std::size_t branch : {0, 1}) {
    const std::size_t stride = values[branch].repeats() == 1 ? 0 : 1;
    for (std::size_t i = 0; i < takers_[branch].size(); ++i) {
      rows[takers_[branch][i]] = first + i * stride;
    }
    parts.push_back(repeats_as_axis(values[branch]));
    first += values[branch].repeats();
  }
  return index(concatenate(parts), std::array{per_step(rows)});
}

}  // namespace pushforward
