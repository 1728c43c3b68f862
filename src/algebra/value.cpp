#include "pushforward/algebra/value.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "numerics/text.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {

Value Value::tuple(std::vector<Value> parts) {
  Value value;
  for (std::size_t i = 0; i < parts.size(); ++i) value.keys_.push_back(std::to_string(i));
  value.parts_ = std::move(parts);
  return value;
}

Value Value::record(const std::vector<std::pair<std::string, Value>>& fields) {
  Value value;
  for (const auto& [key, part] : fields) {
    value.keys_.push_back(key);
    value.parts_.push_back(part);
  }
  return value;
}

const Tensor& Value::tensor() const {
  if (is_tensor()) return tensor_;
  throw InputError("expected one array, but got a value of " + counted(parts_.size(), "part"));
}

Value Value::operator[](std::size_t position) const {
  const std::size_t length = is_tensor() && tensor_.rank() > 0 ? tensor_.shape()[0] : parts_.size();
  if (position >= length) {
    throw InputError(
        fmt::format("a value of {} has no part {}", counted(length, "part"), position));
  }
  if (!is_tensor()) return parts_[position];
  return index(tensor_, std::array{Tensor(static_cast<double>(position))});
}

Value Value::operator[](std::string_view key) const {
  const auto found = std::find(keys_.begin(), keys_.end(), key);
  if (found != keys_.end()) return parts_[found - keys_.begin()];
  throw InputError("the value has no part " + in_quotes(key) + did_you_mean(key, keys_));
}

std::vector<std::pair<std::string, Tensor>> Value::leaves(const std::string& name) const {
  if (is_tensor()) return {{name, tensor_}};
  std::vector<std::pair<std::string, Tensor>> all;
  for (std::size_t i = 0; i < parts_.size(); ++i) {
    for (auto& leaf : parts_[i].leaves(name + "." + keys_[i])) all.push_back(std::move(leaf));
  }
  return all;
}

Value Value::with_leaves(std::span<const Tensor> tensors) const { return take_leaves(tensors); }

Value Value::take_leaves(std::span<const Tensor>& tensors) const {
  Value value = *this;
  if (is_tensor()) value.tensor_ = std::exchange(tensors, tensors.subspan(1)).front();
  for (Value& part : value.parts_) part = part.take_leaves(tensors);
  return value;
}

Value stack_values(std::span<const Value> values) {
  const auto layout = values.front().leaves("value");
  std::vector<std::vector<Tensor>> rows(layout.size());
  for (const Value& value : values) {
    const auto leaves = value.leaves("value");
    const auto same_name = [](const auto& a, const auto& b) { return a.first == b.first; };
    if (!std::equal(leaves.begin(), leaves.end(), layout.begin(), layout.end(), same_name)) {
      throw InputError("the states of a chain must all have the same parts, in the same order");
    }
    for (std::size_t i = 0; i < leaves.size(); ++i) rows[i].push_back(leaves[i].second);
  }
  std::vector<Tensor> stacked;
  stacked.reserve(rows.size());
  for (const std::vector<Tensor>& parts : rows) stacked.push_back(stack(parts));
  return values.front().with_leaves(stacked);
}

}  // namespace pushforward
