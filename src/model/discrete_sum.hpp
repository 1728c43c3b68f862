#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "pushforward/graph/expr.hpp"

namespace pushforward {

/// Discrete variables, each of which takes the values lowest, ..., lowest + states - 1.
struct FiniteLatent {
  Expr placeholder;  ///< An Expr::input.
  double lowest = 0;
  std::size_t states = 0;
};

struct SummedOut {
  /// Terms with the marginal density. They still depend on any latent that was not summed out.
  std::vector<Expr> terms;
  /// For each latent, an exact draw given everything else, and the jointly most probable value.
  /// Both are empty if it was not summed out.
  std::vector<Expr> draws;
  std::vector<Expr> modes;
};

/// Sums exp(Σ terms) over as many of the latents as can be done in linear time: independent ones,
/// chains, trees, and any other network in which no step joins more than four.
SummedOut sum_out(std::span<const FiniteLatent> latents, std::span<const Expr> terms);

}  // namespace pushforward
