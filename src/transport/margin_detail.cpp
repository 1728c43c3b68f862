// What a smooth margin misses. Through that margin a sample should be uniform on (0, 1); where it
// is not, a histogram with adaptive bins corrects it. The bins are Scargle's Bayesian blocks (arXiv
// 1207.5578), found by greedy merging in place of his quadratic search.
#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <queue>
#include <utility>

#include "numerics/normal.hpp"
#include "transport/margin_sample.hpp"

namespace pushforward {
namespace {

/// The prices of a bin, in nats, among which held-out values choose.
constexpr std::array kBinPrices{9.0, 5.0, 3.0};
/// Held-out values must gain this many standard errors, so that smooth margins stay smooth.
constexpr double kDetailEvidence = 2.5;
constexpr std::size_t kFewestDetailValues = 40;
/// Values closer than this in probability are tied, which bounds the density.
constexpr double kDetailResolution = 1e-11;
/// The density falls from a bin to a sparser neighbour over this many of its own spacings.
constexpr double kShoulderSpacings = 2;

/// A stretch of (0, 1) from `from`, and the weight of the values in it.
struct DetailBin {
  double from;
  double width;
  double mass;

  double density() const { return mass / width; }
  double log_likelihood() const { return mass * std::log(density()); }
  DetailBin operator+(const DetailBin& next) const {
    return {from, width + next.width, mass + next.mass};
  }
};

/// One bin for each gap between neighbours, which holds half the weight of both.
std::vector<DetailBin> gap_bins(const MonotoneSpline& smooth, std::span<const WeightedValue> sample,
                                bool with_held_out) {
  std::vector<DetailBin> bins;
  double from = 0;
  double mass = 0.5;
  for (const WeightedValue& each : sample) {
    if (each.held_out && !with_held_out) continue;
    const double u = normal_cdf(smooth.at(each.value).y);
    mass += each.weight / 2;
    if (u - from > kDetailResolution && 1 - u > kDetailResolution) {
      bins.push_back({from, u - from, mass});
      from = u;
      mass = 0;
    }
    mass += each.weight / 2;
  }
  bins.push_back({from, 1 - from, mass + 0.5});
  return bins;
}

/// Merges the neighbours that lose the least likelihood, while that is less than `price`.
std::vector<DetailBin> merge_bins(std::vector<DetailBin> bins, double price) {
  const std::size_t end = bins.size();
  std::vector<std::size_t> next(end);
  std::vector<std::size_t> previous(end + 1);
  std::vector<double> loss(end, -1);  // Of merging a bin with the next; -1 once it cannot be.
  using Offer = std::pair<double, std::size_t>;
  std::priority_queue<Offer, std::vector<Offer>, std::greater<>> offers;
  const auto offer = [&](std::size_t i) {
    loss[i] = -1;
    if (next[i] == end) return;
    const DetailBin& right = bins[next[i]];
    loss[i] =
        bins[i].log_likelihood() + right.log_likelihood() - (bins[i] + right).log_likelihood();
    if (loss[i] < price) offers.emplace(loss[i], i);
  };
  for (std::size_t i = 0; i < end; ++i) {
    next[i] = i + 1;
    previous[i + 1] = i;
    offer(i);
  }
  while (!offers.empty()) {
    const auto [offered, i] = offers.top();
    offers.pop();
    if (offered != loss[i]) continue;
    bins[i] = bins[i] + bins[next[i]];
    loss[next[i]] = -1;
    next[i] = next[next[i]];
    previous[next[i]] = i;
    offer(i);
    if (i > 0) offer(previous[i]);
  }
  std::vector<DetailBin> merged;
  for (std::size_t i = 0; i != end; i = next[i]) merged.push_back(bins[i]);
  return merged;
}

/// The histogram's distribution function. New values fall just outside a dense bin's outermost
/// ones, so each step becomes a shoulder on its sparser side, which takes its mass from there.
MonotoneSpline histogram_cdf(std::span<const DetailBin> bins) {
  double total = 0;
  for (const DetailBin& bin : bins) total += bin.mass;
  std::vector<MonotoneSpline::Point> knots;
  double below = 0;
  for (std::size_t i = 0; i < bins.size(); ++i) {
    const DetailBin& bin = bins[i];
    const auto shoulder = [&](std::size_t neighbour) -> DetailBin {
      if (neighbour >= bins.size() || bins[neighbour].density() <= bin.density()) return {};
      const double dense = bins[neighbour].density();
      const double width = std::min(kShoulderSpacings / dense, bin.width / 3);
      return {0, width, std::min(width * (dense + bin.density()) / 2, 0.4 * bin.mass)};
    };
    const DetailBin left = shoulder(i - 1);
    const DetailBin right = shoulder(i + 1);
    const double slope =
        (bin.mass - left.mass - right.mass) / (bin.width - left.width - right.width) / total;
    const auto add = [&](double u, double mass) {
      if (knots.empty() || (u > knots.back().x && mass / total > knots.back().y)) {
        knots.push_back({u, mass / total, slope});
      }
    };
    add(bin.from + left.width, below + left.mass);
    below += bin.mass;
    add(bin.from + bin.width - right.width, below - right.mass);
  }
  return MonotoneSpline(knots);
}

/// The spline through Φ⁻¹ ∘ cdf ∘ Φ ∘ smooth at the knots of both.
MonotoneSpline compose_margin(const MonotoneSpline& smooth, const MonotoneSpline& cdf) {
  std::vector<MonotoneSpline::Point> places;
  for (std::size_t k = 0; k < smooth.size(); ++k) places.push_back(smooth.knot(k));
  for (std::size_t k = 1; k + 1 < cdf.size(); ++k) {
    places.push_back(smooth.inverse(normal_quantile(cdf.knot(k).x)));
  }
  std::sort(places.begin(), places.end(), [](const auto& a, const auto& b) { return a.x < b.x; });
  std::vector<MonotoneSpline::Point> knots;
  for (const MonotoneSpline::Point& place : places) {
    const MonotoneSpline::Point u = cdf.at(normal_cdf(place.y));
    if (!(u.y > 0 && u.y < 1)) continue;
    const double y = normal_quantile(u.y);
    if (!knots.empty() && !(place.x > knots.back().x && y > knots.back().y)) continue;
    knots.push_back(
        {place.x, y, place.slope * u.slope * std::exp((y * y - place.y * place.y) / 2)});
  }
  // The tails beyond the data stay as flat as they were.
  for (const bool upper : {false, true}) {
    const MonotoneSpline::Point end = upper ? knots.back() : knots.front();
    const double slope = std::min(end.slope, smooth.knot(upper ? smooth.size() - 1 : 0).slope);
    const double rise = upper ? 1 : -1;
    const MonotoneSpline::Point outer{end.x + rise / std::sqrt(slope) / std::sqrt(end.slope),
                                      end.y + rise, slope};
    if (outer.x != end.x) knots.insert(upper ? knots.end() : knots.begin(), outer);
  }
  return MonotoneSpline(knots);
}

}  // namespace

MonotoneSpline add_detail(const MonotoneSpline& smooth, std::span<const WeightedValue> sample) {
  if (sample.size() < kFewestDetailValues) return smooth;
  const std::vector<DetailBin> gaps = gap_bins(smooth, sample, false);
  double best_price = 0;
  double best_gain = 0;
  for (const double price : kBinPrices) {
    const MonotoneSpline cdf = histogram_cdf(merge_bins(gaps, price));
    double gain = 0;
    double squares = 0;
    for (const WeightedValue& each : sample) {
      if (!each.held_out) continue;
      const double u = normal_cdf(smooth.at(each.value).y);
      const double term = each.weight * std::log(cdf.at(u).slope);
      gain += term;
      squares += term * term;
    }
    if (gain <= std::max(best_gain, kDetailEvidence * std::sqrt(squares) + 1)) break;
    best_price = price;
    best_gain = gain;
  }
  if (best_gain == 0) return smooth;
  return compose_margin(smooth,
                        histogram_cdf(merge_bins(gap_bins(smooth, sample, true), best_price)));
}

}  // namespace pushforward
