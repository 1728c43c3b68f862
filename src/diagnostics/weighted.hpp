#pragma once

#include <span>

#include "diagnostics/ranks.hpp"
#include "pushforward/diagnostics/summary.hpp"

namespace pushforward {

/// The figures of independent draws that are not all equal. `weights` are positive, sum to 1, and
/// are indexed by origin.
SummaryRow summarize_weighted(const SortedValues& sorted, std::span<const double> weights);

}  // namespace pushforward
