#pragma once

#include <cmath>
#include <cstddef>
#include <span>

#include "pushforward/diagnostics/summary.hpp"

namespace pushforward {

struct Shortfall {
  /// How many times as long the chains must be. At 1 or less the run may stop.
  double factor = 0;
  /// The least bulk ESS.
  double ess = HUGE_VAL;
};

/// Every row needs a bulk ESS of `wanted_ess`, half of that in its tails, and an R-hat within the
/// limit. `rows` are some or all of the summary of `columns` columns.
Shortfall shortfall_of(std::span<const SummaryRow> rows, std::size_t columns, std::size_t chains,
                       double wanted_ess);

/// The shortfall of the few columns that look worst without ranks: a lower bound, and far cheaper
/// than a whole summary. It is zero if there are few columns anyway.
Shortfall forecast_shortfall(const Draws& draws, double wanted_ess);

}  // namespace pushforward
