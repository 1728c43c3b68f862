#pragma once

#include <cstddef>
#include <span>

namespace pushforward {

// In these two, `values` holds `chains` equally long chains, one after the other, and each chain is
// split in half. They take no ranks, so they cost a fraction of summarize_column. They are NaN for
// a constant, or with under four draws a chain.

/// The effective sample size for the mean, by Geyer's initial monotone sequence.
double ess_of_mean(std::span<const double> values, std::size_t chains);
double split_r_hat(std::span<const double> values, std::size_t chains);

/// Kish's (Σw)² / Σw².
double ess_of_weights(std::span<const double> weights);

/// The shape of a generalised Pareto distribution fitted to the largest importance weights (Vehtari
/// et al. 2024). Estimates are unreliable above 0.7. It is -inf if the largest weights are all
/// equal, and +inf if there are too few to fit. The weights are not logarithms, and have any scale.
double pareto_k(std::span<const double> weights);

}  // namespace pushforward
