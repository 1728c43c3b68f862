#pragma once

#include <cstddef>

#include "pushforward/numerics/lanes.hpp"

/// Element-wise functions of several arrays of `count` elements, in the form that the evaluator
/// calls. Those that return Lanes give the sum of the results.
namespace pushforward::lane_functions {

using Arguments = const Lanes* const*;

/// Of x[0] and x[1], like min and max.
void pow(Arguments x, Lanes* result, std::size_t count);
/// NaN if either argument is.
void min(Arguments x, Lanes* result, std::size_t count);
void max(Arguments x, Lanes* result, std::size_t count);
/// One logarithm of a product, where that can neither overflow nor underflow.
Lanes sum_log(Arguments x, std::size_t count);

// log(exp(a) + exp(b)) and its derivative share their one exponential, ratio = exp(-|a - b|).
// The first of these takes x = {a, b}, the others x = {a, b, ratio}.
void smaller_ratio(Arguments x, Lanes* result, std::size_t count);
void log_add_exp(Arguments x, Lanes* result, std::size_t count);
Lanes sum_log_add_exp(Arguments x, std::size_t count);
/// exp(a) / (exp(a) + exp(b)).
void share_of_first(Arguments x, Lanes* result, std::size_t count);

// The same for b = 0, which is left out of x.
void smaller_ratio_to_one(Arguments x, Lanes* result, std::size_t count);
void log1p_exp(Arguments x, Lanes* result, std::size_t count);
Lanes sum_log1p_exp(Arguments x, std::size_t count);
void inv_logit(Arguments x, Lanes* result, std::size_t count);

}  // namespace pushforward::lane_functions
