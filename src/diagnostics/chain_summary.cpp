#include "diagnostics/chain_summary.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <optional>

namespace pushforward {
namespace {

/// The slot of the middle draw of a chain of odd length.
constexpr std::uint32_t kNoSlot = std::numeric_limits<std::uint32_t>::max();

/// A table costs about as much as a column, so each thread keeps its latest.
const NormalScores& scores_for(std::size_t count) {
  thread_local std::optional<NormalScores> scores;
  if (!scores || scores->count() != count) scores.emplace(count);
  return *scores;
}

}  // namespace

ChainSummarizer::ChainSummarizer(std::size_t chains, std::size_t length)
    : chains_(chains),
      length_(length),
      slots_(chains * length, kNoSlot),
      series_(2 * chains, length / 2),
      squares_(series_) {
  const std::size_t half = length / 2;
  for (std::size_t h = 0; h < 2 * chains; ++h) {
    for (std::size_t t = 0; t < half; ++t) {
      slots_[h / 2 * length + h % 2 * (length - half) + t] =
          (h / kLanes * half + t) * kLanes + h % kLanes;
    }
  }
}

SummaryRow ChainSummarizer::summarize(std::span<const double> values, SortedValues& sorted) {
  SummaryRow row;
  row.q05 = sorted.quantile(0.05);
  row.q50 = sorted.quantile(0.5);
  row.q95 = sorted.quantile(0.95);

  // Moments are in units of the range, so that no scale overflows a fourth power.
  const auto count = static_cast<double>(values.size());
  const double range = sorted.values.back() - sorted.values.front();
  const double scale = 1 / range;
  row.mean = std::reduce(values.begin(), values.end()) / count;
  double second = 0;
  double fourth = 0;
  for (const double value : values) {
    const double z = (value - row.mean) * scale;
    second += z * z;
    fourth += z * z * (z * z);
  }
  row.sd = range * std::sqrt(second / (count - 1));
  if (length_ < kMinChainLength) {
    row.mcse_mean = row.mcse_sd = row.ess_bulk = row.ess_tail = row.r_hat = NAN;
    return row;
  }

  const HalfChains halves = split_chains(values, chains_);
  add_errors(row, halves, range, count * fourth / (second * second));
  row.ess_tail = std::min(ess_below(halves, row.q05), ess_below(halves, row.q95));
  add_rank_diagnostics(row, sorted);
  return row;
}

// Ranks, squares and tail indicators of two levels are each constant or linear in the values, so
// all share one ESS and one R-hat.
std::optional<SummaryRow> ChainSummarizer::summarize_two_levels(
    std::span<const double> values) const {
  const double first = values.front();
  const double other =
      *std::find_if(values.begin(), values.end(), [&](double x) { return x != first; });
  const auto [low, high] = std::minmax(first, other);
  std::size_t lows = 0;
  for (const double value : values) {
    const auto is_low = static_cast<std::size_t>(value == low);
    if (is_low + static_cast<std::size_t>(value == high) == 0) return std::nullopt;
    lows += is_low;
  }
  if (length_ < kMinChainLength) return std::nullopt;

  HalfChains halves = split_chains(values, chains_);
  indicate_at_most(halves, low, halves);
  const auto kept = static_cast<double>(halves.size() * halves.dimension());
  const ChainFigures figures = mixing_of(halves);
  const auto count = static_cast<double>(values.size());
  const double share = 1 - static_cast<double>(lows) / count;
  const auto between = [low = low, high = high](double t) {
    return std::lerp(low, high, std::clamp(t, 0.0, 1.0));
  };
  const auto quantile = [&](double p) {
    return between(p * (count - 1) + 1 - static_cast<double>(lows));
  };

  SummaryRow row{.mean = between(share),
                 .sd = (high - low) * std::sqrt(share * (1 - share) * count / (count - 1)),
                 .q05 = quantile(0.05),
                 .q50 = quantile(0.5),
                 .q95 = quantile(0.95),
                 .ess_bulk = figures.ess,
                 .r_hat = figures.r_hat};
  row.mcse_mean = row.sd / std::sqrt(figures.ess);
  row.mcse_sd = (high - low) * std::abs(0.5 - share) / std::sqrt(figures.ess);
  row.ess_tail = std::min(row.q05 < high ? figures.ess : kept, row.q95 < high ? figures.ess : kept);
  return row;
}

void ChainSummarizer::add_errors(SummaryRow& row, const HalfChains& halves, double range,
                                 double kurtosis) {
  standardise(halves, row.mean, 1 / range, series_, squares_);
  row.mcse_mean = row.sd / std::sqrt(mixing_of(series_).ess);
  const double biased_sd = row.sd * std::sqrt(1 - 1.0 / (chains_ * length_));
  row.mcse_sd = biased_sd * std::sqrt(std::max(kurtosis - 1, 0.0) / (4 * mixing_of(squares_).ess));
}

double ChainSummarizer::ess_below(const HalfChains& halves, double threshold) {
  indicate_at_most(halves, threshold, series_);
  return mixing_of(series_).ess;
}

void ChainSummarizer::add_rank_diagnostics(SummaryRow& row, SortedValues& sorted) {
  if (length_ % 2 == 1) {
    std::size_t kept = 0;
    for (std::size_t i = 0; i < sorted.values.size(); ++i) {
      sorted.values[kept] = sorted.values[i];
      sorted.origins[kept] = sorted.origins[i];
      if (slots_[sorted.origins[i]] != kNoSlot) ++kept;
    }
    sorted.values.resize(kept);
    sorted.origins.resize(kept);
  }
  const ChainFigures bulk = mixing_of(normal_scores(sorted));
  fold_about_median(sorted, folded_);
  row.ess_bulk = bulk.ess;
  row.r_hat = std::fmax(bulk.r_hat, r_hat_of(normal_scores(folded_)));
}

HalfChains& ChainSummarizer::normal_scores(const SortedValues& sorted) {
  Lanes* lanes = series_.lanes().data();
  scores_for(sorted.values.size()).assign(sorted, [&](std::uint32_t draw, double score) {
    lanes[slots_[draw] / kLanes][slots_[draw] % kLanes] = score;
  });
  return series_;
}

}  // namespace pushforward
