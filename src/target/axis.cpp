#include "target/axis.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "numerics/normal.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

constexpr double kFullTurn = 2 * std::numbers::pi;
// Cuts are chosen among so many, by the draws within about a twentieth of a turn of each.
constexpr int kCuts = 24;
constexpr double kCutSharpness = 10;
// A cut with less than this share of the draws near it stays.
constexpr double kHarmlessCrowd = 0.002;
// A prior has no second derivative to give. This step of a difference is short on a normal score.
constexpr double kWeightStep = 1e-4;
// A smaller slope may have lost digits to underflow. The value is then at its bound anyway.
constexpr double kLeastSlope = 1e-250;

// bound + sign × exp(sign × t), which increases for either sign.
Prior half_line(double bound, double sign) {
  return {[=](std::span<double> scores, std::span<double> slopes) {
    for (std::size_t i = 0; i < scores.size(); ++i) {
      const double distance = std::exp(sign * scores[i]);
      scores[i] = bound + sign * distance;
      if (scores[i] == bound) scores[i] = std::nextafter(bound, sign * HUGE_VAL);
      if (!slopes.empty()) slopes[i] = distance;
    }
  }};
}

void check_period(double lower, double upper) {
  if (!std::isfinite(upper - lower)) throw InputError("it is periodic, so it needs two bounds");
}

}  // namespace

Axis::Axis(const Parameter& parameter)
    : map(parameter.prior), constant(-std::log(kFullTurn) / 2), quadratic(-0.5) {
  if (!map.carry) throw InputError("it has no prior");
  if (!parameter.periodic) return;
  check_period(map.lower, map.upper);
  cut = 0;
}

Axis::Axis(const FreeParameter& parameter, std::span<const double> starts)
    : map(Prior::normal(0, 1)) {
  const auto& [name, lower, upper, periodic] = parameter;
  if (periodic) check_period(lower, upper);
  std::vector<double> scores(starts.begin(), starts.end());
  for (const double start : starts) {
    if (periodic ? std::isfinite(start) : start > lower && start < upper) continue;
    throw InputError(fmt::format("a start, {}, is not between {} and {}", start, lower, upper));
  }
  if (std::isfinite(lower) && std::isfinite(upper)) {
    *this = Axis(Parameter{Prior::uniform(lower, upper), name, periodic});
    constant += std::log(upper - lower);
    if (periodic) {
      for (const double start : starts) start_places.push_back((start - lower) / (upper - lower));
      const double turn = start_places[0] + 0.5;
      cut = turn - std::floor(turn);
      return;
    }
    for (double& score : scores) score = normal_quantile((score - lower) / (upper - lower));
  } else if (std::isfinite(lower) || std::isfinite(upper)) {
    linear = std::isfinite(lower) ? 1 : -1;
    const double bound = std::isfinite(lower) ? lower : upper;
    map = half_line(bound, linear);
    for (double& score : scores) score = linear * std::log(std::abs(score - bound));
  }

  origin = scores[0];
  double spread = 0;
  for (const double score : scores) spread += std::pow(score - origin, 2) / scores.size();
  // One start says nothing of the scale, but an unbounded parameter's size hints at its units.
  const bool unbounded = linear == 0 && quadratic == 0;
  scale = spread > 0 ? std::sqrt(spread) : unbounded && origin != 0 ? std::abs(origin) : 1;
  constant += std::log(scale);
  for (const double score : scores) start_places.push_back((score - origin) / scale);
}

void Axis::carry(std::span<double> coordinates, std::span<double> slopes) const {
  const bool turned = cut.value_or(0) != 0;
  std::vector<double> inner_slopes(slopes.size(), scale);
  for (std::size_t i = 0; i < coordinates.size(); ++i) {
    const double u = coordinates[i];
    const double score = turned ? normal_quantile(turn_at(u)) : origin + scale * u;
    if (turned && !slopes.empty()) inner_slopes[i] = std::exp((score * score - u * u) / 2);
    coordinates[i] = score;
  }
  map.carry(coordinates, slopes);
  for (std::size_t i = 0; i < slopes.size(); ++i) slopes[i] *= inner_slopes[i];
}

double Axis::log_weight(double u) const {
  const double t = origin + scale * u;
  const double weight = constant + t * (linear + t * quadratic);
  if (!weighs_value) return weight;
  double slope = 0;
  carry({&u, 1}, {&slope, 1});
  return slope > kLeastSlope ? weight - std::log(slope) : -HUGE_VAL;
}

double Axis::log_weight_slope(double u) const {
  if (weighs_value)
    return (log_weight(u + kWeightStep) - log_weight(u - kWeightStep)) / (2 * kWeightStep);
  return scale * (linear + 2 * quadratic * (origin + scale * u));
}

double Axis::turn_at(double u) const {
  const double turn = normal_cdf(u) + cut.value_or(0);
  return turn - std::floor(turn);
}

double Axis::coordinate_at(double turn) const {
  constexpr double kMargin = 1e-16;
  turn -= cut.value_or(0);
  return normal_quantile(std::clamp(turn - std::floor(turn), kMargin, 1 - kMargin));
}

double Axis::best_cut(std::span<const double> coordinates) const {
  std::vector<double> turns(coordinates.size());
  std::ranges::transform(coordinates, turns.begin(), [this](double u) { return turn_at(u); });
  const auto crowd_at = [&](double place) {
    double crowd = 0;
    for (const double turn : turns) {
      crowd += std::exp(kCutSharpness * (std::cos(kFullTurn * (turn - place)) - 1));
    }
    return crowd / turns.size();
  };
  double best = cut.value_or(0);
  double least = crowd_at(best) / 2;
  if (least < kHarmlessCrowd / 2) return best;
  for (int index = 0; index < kCuts; ++index) {
    const double place = 1.0 * index / kCuts;
    if (const double crowd = crowd_at(place); crowd < least) {
      least = crowd;
      best = place;
    }
  }
  return best;
}

}  // namespace pushforward
