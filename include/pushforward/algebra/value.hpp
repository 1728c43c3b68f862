#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pushforward/graph/tensor.hpp"

namespace pushforward {

/// A traced point of a measure: one Tensor, or a tuple or record of Values. Where it is one Tensor
/// it converts to that, so a map may take and return either.
class Value {
 public:
  Value(Tensor tensor) : tensor_(std::move(tensor)) {}
  Value(double number) : tensor_(number) {}
  Value(const Array& values) : tensor_(values) {}
  /// Its keys are "0", "1", ...
  static Value tuple(std::vector<Value> parts);
  static Value record(const std::vector<std::pair<std::string, Value>>& fields);

  bool is_tensor() const { return static_cast<bool>(tensor_); }
  /// These throw InputError for a tuple or a record.
  const Tensor& tensor() const;
  operator const Tensor&() const { return tensor(); }

  const std::vector<std::string>& keys() const { return keys_; }
  const std::vector<Value>& parts() const { return parts_; }
  /// A part, or of one Tensor a row, counting from 0. These throw InputError if there is none.
  Value operator[](std::size_t position) const;
  Value operator[](std::string_view key) const;

  /// Its Tensors in order, each under `name` and the keys that lead to it: "x", or "x.0", "x.mu".
  std::vector<std::pair<std::string, Tensor>> leaves(const std::string& name) const;
  /// The same tuples and records around other Tensors, given in the order of leaves().
  Value with_leaves(std::span<const Tensor> tensors) const;

 private:
  Value() = default;
  Value take_leaves(std::span<const Tensor>& tensors) const;

  Tensor tensor_;
  std::vector<std::string> keys_;
  std::vector<Value> parts_;
};

/// Values of one structure, with each of their Tensors stacked along a new first axis.
Value stack_values(std::span<const Value> values);

}  // namespace pushforward
