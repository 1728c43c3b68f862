#pragma once

#include <cstddef>
#include <optional>
#include <span>

#include "diagnostics/half_chains.hpp"
#include "diagnostics/ranks.hpp"
#include "pushforward/diagnostics/summary.hpp"

namespace pushforward {

/// Summarises columns of Markov chains of one size, in scratch space of its own.
class ChainSummarizer {
 public:
  ChainSummarizer(std::size_t chains, std::size_t length);

  /// The figures of finite values that are not all equal. It uses up `sorted`, their order.
  SummaryRow summarize(std::span<const double> values, SortedValues& sorted);
  /// The same without sorting, if the values take just two levels, as a mixture's labels do.
  std::optional<SummaryRow> summarize_two_levels(std::span<const double> values) const;

 private:
  void add_errors(SummaryRow& row, const HalfChains& halves, double range, double kurtosis);
  double ess_below(const HalfChains& halves, double threshold);
  void add_rank_diagnostics(SummaryRow& row, SortedValues& sorted);
  HalfChains& normal_scores(const SortedValues& sorted);

  std::size_t chains_;
  std::size_t length_;
  /// Where each draw lies in a HalfChains, counted in numbers.
  std::vector<std::uint32_t> slots_;
  HalfChains series_;
  HalfChains squares_;
  SortedValues folded_;
};

}  // namespace pushforward
