#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "pushforward/numerics/batch.hpp"
#include "transport/triangular.hpp"

namespace pushforward {

struct TermSearchOptions {
  /// The coordinates that terms may depend on.
  std::vector<std::size_t> parents;
  double independence = 1;
  /// Give a shape, still flat, to each row whose residuals are not normal.
  bool shapes = false;
};

/// The multiplications that one look at one row costs, for each draw and each possible parent.
inline constexpr double kScanWork = 40;

/// A sparse triangular map of the standardised draws `z`, whose weights sum to 1. It grows by the
/// term that gains most likelihood, among those that keep the rows' dependence acyclic and pass an
/// extended BIC, so the order of the coordinates is learned too. It takes what it
/// spends from `work`, and stops when none is left.
std::vector<Row> search_terms(const Batch& z, std::span<const double> weights,
                              const TermSearchOptions& options, double& work);

}  // namespace pushforward
