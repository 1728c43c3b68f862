#pragma once

#include <cstddef>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "model/plan.hpp"
#include "pushforward/graph/passes.hpp"

namespace pushforward {

/// A plan's graph, with a value in place of each placeholder.
class Binding {
 public:
  /// The value of a part, in terms of the parts before it.
  using Rule = std::function<Tensor(std::size_t part, Binding& earlier)>;

  /// Steps through the sites in order. It asks `rule` about each part that is neither given nor
  /// solved. The plan must outlive it.
  Binding(const StoryPlan& plan, const Rule& rule);

  Tensor operator()(const Tensor& tensor);
  Distribution distribution(const Part& part);
  /// Of each part.
  const std::vector<Tensor>& values() const { return values_; }

  /// The group's parts, one after the other.
  Distribution distribution(const Group& group);
  Tensor value(const Group& group) const;
  /// For each element of a kSolved group; empty if it is discrete.
  Expr solved_log_jacobian(const Group& group);

  /// Once every value is a constant: why a routine under a story's expression fails, if one does.
  std::string explain_failure(const Expr& expression);

 private:
  Tensor evaluate(std::size_t index, const Rule& rule);
  Expr assemble(std::size_t first, std::size_t last) const;

  const StoryPlan& plan_;
  Substitution substitution_;
  std::vector<Tensor> values_;
};

/// A Tensor for each part of a group, as one with a repeat for each of its draws. What the parts
/// share keeps its one repeat.
Tensor merge(const StoryPlan& plan, const Group& group,
             const std::function<Tensor(std::size_t part)>& tensor_of);

/// True only if they are equal everywhere, as when each step of a loop has built them alike.
bool same_value(const Expr& a, const Expr& b);

/// A Tensor's elements, with `count` repeats.
Expr flat_repeats(const Tensor& tensor, std::size_t count);

}  // namespace pushforward
