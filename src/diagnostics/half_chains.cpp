// Split R-hat and the effective sample size, as in Vehtari, Gelman, Simpson, Carpenter and Bürkner
// (2021), "Rank-normalization, folding, and localization".
#include "diagnostics/half_chains.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "pushforward/diagnostics/ess.hpp"

namespace pushforward {
namespace {

/// Summing this many lags one by one costs about as much as an FFT for all of them.
constexpr std::size_t kDirectLags = 256;

struct ChainVariances {
  double within;  ///< The mean of the half chains' variances.
  double pooled;  ///< The estimate of the posterior's variance, which counts their disagreement.

  double r_hat() const { return std::sqrt(pooled / within); }
};

ChainVariances centre_and_pool(HalfChains& halves) {
  const ChainMoments moments = centre_chains(halves);
  const auto count = static_cast<double>(halves.size());
  const auto length = static_cast<double>(halves.dimension());
  const double mean = std::accumulate(moments.means.begin(), moments.means.end(), 0.0) / count;
  double between = 0;
  for (const double each : moments.means) between += (each - mean) * (each - mean) / (count - 1);
  return {moments.sum_of_squares / (count * (length - 1)),
          moments.sum_of_squares / (count * length) + between};
}

/// Autocorrelations, computed only as far as they are asked for.
class Autocorrelation {
 public:
  Autocorrelation(const HalfChains& centred, ChainVariances variances)
      : centred_(centred), variances_(variances) {}

  double operator()(std::size_t lag) {
    if (lag >= products_.size() && lag >= kDirectLags) products_ = all_lag_products(centred_);
    while (lag >= products_.size()) {
      for (const double sum : lag_products(centred_, products_.size())) products_.push_back(sum);
    }
    const double covariance = products_[lag] / (centred_.size() * centred_.dimension());
    return 1 - (variances_.within - covariance) / variances_.pooled;
  }

 private:
  const HalfChains& centred_;
  ChainVariances variances_;
  std::vector<double> products_;
};

/// Geyer's initial monotone sequence: sums pairs of autocorrelations while they are positive, each
/// capped by the one before. The last even term counts once, which helps antithetic chains.
double autocorrelation_time(Autocorrelation& rho, std::size_t length) {
  double even = 1;
  double odd = rho(1);
  double pair = even + odd;
  double sum = 0;
  for (std::size_t lag = 2; lag + 2 < length && even + odd > 0; lag += 2) {
    pair = std::min(pair, even + odd);
    sum += pair;
    even = rho(lag);
    odd = rho(lag + 1);
  }
  return 2 * sum - 1 + (even > 0 || even + odd >= 0 ? even : 0);
}

bool can_split(std::span<const double> values, std::size_t chains) {
  return chains > 0 && values.size() >= chains * kMinChainLength &&
         std::adjacent_find(values.begin(), values.end(), std::not_equal_to()) != values.end();
}

}  // namespace

HalfChains split_chains(std::span<const double> values, std::size_t chains) {
  const std::size_t length = values.size() / chains;
  const std::size_t half = length / 2;
  HalfChains halves(2 * chains, half);
  for (std::size_t h = 0; h < 2 * chains; ++h) {
    const double* source = values.data() + h / 2 * length + h % 2 * (length - half);
    for (Lanes& time : halves.block(h / kLanes)) time[h % kLanes] = *source++;
  }
  return halves;
}

ChainFigures mixing_of(HalfChains& halves) {
  const ChainVariances variances = centre_and_pool(halves);
  const auto draws = static_cast<double>(halves.size() * halves.dimension());
  if (variances.pooled == 0) return {draws, NAN};
  if (!std::isfinite(variances.pooled)) return {NAN, NAN};
  Autocorrelation rho(halves, variances);
  const double time = autocorrelation_time(rho, halves.dimension());
  return {draws / std::max(time, 1 / std::log10(draws)), variances.r_hat()};
}

double r_hat_of(HalfChains& halves) { return centre_and_pool(halves).r_hat(); }

double ess_of_mean(std::span<const double> values, std::size_t chains) {
  if (!can_split(values, chains)) return NAN;
  HalfChains halves = split_chains(values, chains);
  return mixing_of(halves).ess;
}

double split_r_hat(std::span<const double> values, std::size_t chains) {
  if (!can_split(values, chains)) return NAN;
  HalfChains halves = split_chains(values, chains);
  return r_hat_of(halves);
}

}  // namespace pushforward
