#pragma once

#include <algorithm>
#include <cmath>

#include "mcmc/block.hpp"

namespace pushforward {

/// Transport-map MCMC (Parno and Marzouk, 2018) accepts a move from x to x' = T⁻¹(r'), where r' is
/// drawn from q(· | r) and r = T(x), with probability
///
///          π(x') q(r | r') |det ∇T(x)|
///   min{1, ───────────────────────────── }.
///          π(x) q(r' | r) |det ∇T(x')|
///
/// This is the logarithm of that ratio. `log_q_forth` is log q(r' | r), and `log_q_back` is
/// log q(r | r'). For a symmetric proposal, leave them out.
inline Lanes log_acceptance_ratio(const Location& from, const Location& to,
                                  const Lanes& log_q_forth = {}, const Lanes& log_q_back = {}) {
  return each_lane([&](std::size_t i) {
    return (to.log_target()[i] + log_q_back[i] + from.log_determinant()[i]) -
           (from.log_target()[i] + log_q_forth[i] + to.log_determinant()[i]);
  });
}

/// After a rejected independence proposal y, delayed rejection (Tierney and Mira, 1999) multiplies
/// the ratio of a second move from x to x' by
///
///   (1 - α(x', y)) / (1 - α(x, y)),   where   α(x, y) = min{1, w(y) / w(x)}
///
/// and w is the target's density over the first proposal's. This is the logarithm of that factor.
inline double log_delay_factor(double log_w_from, double log_w_rejected, double log_w_to) {
  const auto log_rejection = [&](double log_w) {
    return std::log(-std::expm1(std::min(log_w_rejected - log_w, 0.0)));
  };
  return log_rejection(log_w_to) - log_rejection(log_w_from);
}

}  // namespace pushforward
