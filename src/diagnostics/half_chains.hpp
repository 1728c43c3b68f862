#pragma once

#include <array>
#include <cstddef>
#include <span>
#include <vector>

#include "pushforward/numerics/batch.hpp"

namespace pushforward {

/// Each chain split in two, as a Batch whose points are the halves and whose coordinates are time,
/// so that a SIMD lane is a half chain. The middle draw of a chain of odd length is left out.
using HalfChains = Batch;

/// Shorter chains have no R-hat or ESS.
inline constexpr std::size_t kMinChainLength = 4;

HalfChains split_chains(std::span<const double> values, std::size_t chains);

/// Both use up their argument. The ESS of a constant is the number of draws, and its R-hat is NaN.
struct ChainFigures {
  double ess;
  double r_hat;
};
ChainFigures mixing_of(HalfChains& halves);
double r_hat_of(HalfChains& halves);

// The vector code behind them.

/// result = 1 where x <= threshold, else 0.
void indicate_at_most(const HalfChains& x, double threshold, HalfChains& result);
/// result = (x - centre) * scale, and squares = result².
void standardise(const HalfChains& x, double centre, double scale, HalfChains& result,
                 HalfChains& squares);

struct ChainMoments {
  std::vector<double> means;
  /// Of the deviations from those means, over all half chains.
  double sum_of_squares = 0;
};
/// Subtracts from each half chain its mean.
ChainMoments centre_chains(HalfChains& x);

/// Σ x[t] x[t + lag] over all half chains, for kLagGroup lags from `first`.
inline constexpr std::size_t kLagGroup = 4;
std::array<double, kLagGroup> lag_products(const HalfChains& x, std::size_t first);
/// The same for every lag, by FFT.
std::vector<double> all_lag_products(const HalfChains& x);

}  // namespace pushforward
