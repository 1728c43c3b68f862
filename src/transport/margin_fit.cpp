#include <algorithm>
#include <array>
#include <cmath>
#include <optional>
#include <utility>

#include "numerics/normal.hpp"
#include "pushforward/numerics/random.hpp"
#include "pushforward/numerics/threads.hpp"
#include "pushforward/transport/margins.hpp"
#include "transport/margin_sample.hpp"

namespace pushforward {
namespace {

/// More points than this no longer improve a function of one variable.
constexpr std::size_t kMostMarginPoints = 100'000;
/// A quantile with fewer points beyond it is too noisy to be a knot.
constexpr double kPointsPerKnot = 8;
constexpr std::size_t kMostInnerKnots = 65;
/// Nats that a knot must gain. Akaike's price is 1; noise in a margin also blurs the joint fit.
constexpr double kKnotPrice = 2;
/// Knots closer than this many interquartile ranges are one, which bounds the slope under ties.
constexpr double kKnotResolution = 1e-9;
/// A tail is at most this much flatter than the last interval, and never steeper.
constexpr double kTailFlattening = 4;

std::vector<WeightedValue> sorted_margin(const Batch& points, std::span<const double> weights,
                                         std::size_t coordinate) {
  const double share = static_cast<double>(kMostMarginPoints) / static_cast<double>(points.size());
  std::vector<WeightedValue> sample;
  double total = 0;
  double squares = 0;
  Random random;
  for (std::size_t i = 0; i < points.size(); ++i) {
    const double u = random.uniform() / std::min(share, 1.0);
    const double weight = weights.empty() ? 1 : weights[i];
    if (u >= 1 || !(weight > 0) || !std::isfinite(points(i, coordinate))) continue;
    sample.push_back({points(i, coordinate), weight, u < 0.25});
    total += weight;
  }
  for (const WeightedValue& each : sample) squares += (each.weight / total) * (each.weight / total);
  for (WeightedValue& each : sample) each.weight = each.weight / total / squares;
  std::stable_sort(
      sample.begin(), sample.end(),
      [](const WeightedValue& a, const WeightedValue& b) { return a.value < b.value; });
  return sample;
}

/// Interpolates between the values, each of which stands in the middle of its weight.
class EmpiricalQuantiles {
 public:
  explicit EmpiricalQuantiles(std::span<const WeightedValue> sample) : sample_(sample) {
    for (const WeightedValue& each : sample) {
      ranks_.push_back(size_ + each.weight / 2);
      size_ += each.weight;
    }
  }

  double size() const { return size_; }

  double operator()(double p) const {
    const std::size_t above =
        std::upper_bound(ranks_.begin(), ranks_.end(), p * size_) - ranks_.begin();
    if (above == 0) return sample_.front().value;
    if (above == ranks_.size()) return sample_.back().value;
    const double t = (p * size_ - ranks_[above - 1]) / (ranks_[above] - ranks_[above - 1]);
    return std::lerp(sample_[above - 1].value, sample_[above].value, t);
  }

 private:
  std::span<const WeightedValue> sample_;
  std::vector<double> ranks_;
  double size_ = 0;
};

MonotoneSpline standardising_line(std::span<const WeightedValue> sample, double size) {
  double mean = 0;
  double variance = 0;
  if (sample.empty()) return MonotoneSpline(std::array{MonotoneSpline::Point{0, 0, 1}});
  const double range = sample.back().value - sample.front().value;
  for (const WeightedValue& each : sample) mean += each.weight / size * each.value;
  for (const WeightedValue& each : sample) {
    variance += each.weight / size * std::pow((each.value - mean) / range, 2);
  }
  const double slope = 1 / (range * std::sqrt(variance));
  return MonotoneSpline(
      std::array{MonotoneSpline::Point{mean, 0, std::isnormal(slope) ? slope : 1}});
}

/// Gives each knot the slope of the parabola through it and its neighbours.
void set_knot_slopes(std::span<MonotoneSpline::Point> knots) {
  const auto width = [&](std::size_t k) { return knots[k + 1].x - knots[k].x; };
  const auto secant = [&](std::size_t k) { return (knots[k + 1].y - knots[k].y) / width(k); };
  const std::size_t last = knots.size() - 1;
  for (std::size_t k = 1; k < last; ++k) {
    knots[k].slope = std::lerp(secant(k - 1), secant(k), width(k - 1) / (width(k - 1) + width(k)));
  }
  const auto tail = [](double outer, double inner) {
    return outer * std::clamp(outer / inner, 1 / kTailFlattening, 1.0);
  };
  knots[0].slope = tail(secant(0), knots[1].slope);
  knots[last].slope = tail(secant(last - 1), knots[last - 1].slope);
}

/// Knots at the extremes, and `inner` more that are evenly spaced in normal scores.
std::optional<MonotoneSpline> quantile_spline(const EmpiricalQuantiles& quantile,
                                              std::size_t inner) {
  const double extreme = -normal_quantile(0.6 / (quantile.size() + 0.2));  // Blom's position.
  const double reach = std::min(-normal_quantile(kPointsPerKnot / quantile.size()),
                                extreme * static_cast<double>(inner - 1) / (inner + 1.0));
  const double resolution = kKnotResolution * (quantile(0.75) - quantile(0.25));
  std::vector<MonotoneSpline::Point> knots;
  const auto add = [&](double x, double y) {
    if (knots.empty() || x - knots.back().x > resolution) knots.push_back({x, y, 1});
  };
  add(quantile(0), -extreme);
  for (std::size_t k = 0; k < inner; ++k) {
    const double y = inner == 1 ? 0 : reach * (2.0 * k / static_cast<double>(inner - 1) - 1);
    add(quantile(normal_cdf(y)), y);
  }
  add(quantile(1), extreme);
  if (knots.size() < 3) return std::nullopt;
  set_knot_slopes(knots);
  return MonotoneSpline(knots);
}

MonotoneSpline fit_smooth_margin(std::span<const WeightedValue> sample) {
  const EmpiricalQuantiles quantile(sample);
  const auto merit = [&](const MonotoneSpline& spline) {
    double total = -kKnotPrice * static_cast<double>(std::max<std::size_t>(spline.size(), 2));
    for (const WeightedValue& each : sample) {
      total += each.weight * margin_log_density(spline, each.value);
    }
    return total;
  };
  MonotoneSpline best = standardising_line(sample, quantile.size());
  double best_merit = merit(best);
  for (std::size_t inner = 1;
       inner <= kMostInnerKnots && (inner + 1.0) * kPointsPerKnot < quantile.size();
       inner = inner == 1 ? 3 : 2 * inner - 1) {
    std::optional<MonotoneSpline> spline = quantile_spline(quantile, inner);
    if (!spline) continue;
    if (const double value = merit(*spline); value > best_merit) {
      best = std::move(*spline);
      best_merit = value;
    }
  }
  return best;
}

}  // namespace

double margin_log_density(const MonotoneSpline& spline, double x) {
  const MonotoneSpline::Point image = spline.at(x);
  return std::log(image.slope) - 0.5 * image.y * image.y;
}

std::shared_ptr<const MarginMap> fit_margins(const Batch& points, std::span<const double> weights,
                                             const MarginOptions& options) {
  std::vector<MonotoneSpline> splines(points.dimension(), standardising_line({}, 0));
  parallel_for(splines.size(), [&](std::size_t j) {
    const std::vector<WeightedValue> sample = sorted_margin(points, weights, j);
    splines[j] = fit_smooth_margin(sample);
    if (options.detail) splines[j] = add_detail(splines[j], sample);
  });
  return std::make_shared<const MarginMap>(std::move(splines));
}

}  // namespace pushforward
