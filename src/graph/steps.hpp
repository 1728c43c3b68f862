#pragma once

#include <functional>
#include <tuple>
#include <vector>

#include "pushforward/graph/node.hpp"

namespace pushforward {

/// The nodes that play one part in the successive steps of an unrolled loop.
using Steps = std::vector<Expr>;

/// Steps of one kind, if combinable(), can be done by one operation.
using StepKind = std::tuple<Op, std::size_t, const void*, std::vector<std::size_t>>;
StepKind kind_of(const Expr& a);
bool combinable(const Expr& a);

/// concatenate(steps), as one operation on operands that `pack` concatenates.
Expr combine(const Steps& steps, const std::function<Expr(const Steps&)>& pack);

/// The same value, with whatever an unrolled loop computes from outside its recurrence done
/// beforehand, on arrays. This works from the leaves up; reroll() deals with what comes after.
Expr hoist_from_recurrences(const Expr& root);

}  // namespace pushforward
