#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <optional>

#include "pushforward/graph/tensor.hpp"

namespace pushforward {

/// Runs of a block that happen at once: steps of loops, or calls of a function. Every value that is
/// computed for them has count() repeats, or one. It holds their local values.
class Steps {
 public:
  explicit Steps(std::size_t count) : count_(count) {}
  /// Steps within those of `parent`, whose locals they see: step i belongs to its step owners[i].
  Steps(const Steps& parent, Positions owners)
      : count_(owners.size()), parent_(&parent), owners_(std::move(owners)) {}

  std::size_t count() const { return count_; }

  /// An empty Tensor marks a local that only some of the steps define.
  void bind(std::size_t slot, Tensor value) { locals_[slot] = std::move(value); }
  const std::map<std::size_t, Tensor>& locals() const { return locals_; }

  /// A local of these steps or of an ancestor, without a copy for each step.
  struct Local {
    /// With a first axis that runs over the ancestor's steps, if there is a `row`.
    Tensor value;
    /// Each step's subscript on that axis.
    Tensor row;
  };
  std::optional<Local> find(std::size_t slot) const;

 private:
  std::size_t count_;
  const Steps* parent_ = nullptr;
  Positions owners_;
  std::map<std::size_t, Tensor> locals_;
};

/// A scalar constant with these values as its repeats.
Tensor per_step(std::vector<double> values);
Tensor per_step(const Positions& values);
/// 0, 1, ... up to `count`.
Positions all_steps(std::size_t count);
/// The repeats along a new first axis.
Tensor repeats_as_axis(const Tensor& value);

std::optional<std::size_t> first_nan(const Array& values);

/// The steps in which a constant condition holds, and the others.
class Fork {
 public:
  explicit Fork(const Tensor& condition);

  /// The branch, 0 for `then` and 1 for `else`, if all the steps take the same.
  std::optional<std::size_t> unanimous() const;
  const Positions& takers(std::size_t branch) const { return takers_[branch]; }
  /// One value for all the steps, from those of the branches. Throws InputError if their shapes
  /// differ.
  Tensor join(const std::array<Tensor, 2>& values) const;

 private:
  std::array<Positions, 2> takers_;
};

}  // namespace pushforward
