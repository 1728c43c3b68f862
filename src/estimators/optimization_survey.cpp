#include "estimators/optimization_survey.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "numerics/linalg.hpp"

namespace pushforward {
namespace {

/// A slight fall, in nats: far above rounding, and well inside the parabola of a smooth maximum.
constexpr double kSlightFall = 1e-4;
constexpr std::size_t kMostRungs = 60;
constexpr double kLongestRung = 16;
/// Relative to a coordinate's size, this far away is infinity.
constexpr double kHorizon = 1e12;
// The steps of differences of gradients and of heights, in conditional standard deviations.
constexpr double kGradientDifference = 1e-3;
constexpr double kHeightDifference = 4e-3;
/// A smaller eigenvalue of the scaled curvature may be an error of the differences. It is believed
/// only if the surface falls as it foretells, at kCheckedDistance standard deviations.
constexpr double kDoubtfulCurvature = 1e-3;
constexpr double kCheckedDistance = 0.02;
constexpr double kCheckedAgreement = 0.2;
/// Newton's step treats any smaller eigenvalue as this.
constexpr double kLeastCurvature = 1e-12;

/// Looks for the distance at which a surface has fallen slightly, on one side of one coordinate.
struct Ladder {
  void tell(double latest_fall, double size) {
    fall = latest_fall;
    done = fall > kSlightFall / 2 && fall < 2 * kSlightFall;
    if (done) return;
    (fall < kSlightFall ? too_near : too_far) = distance;
    if (fall > kSlightFall) far_fall = fall;
    done = too_far < 1.05 * too_near || too_near > kHorizon * size;
    if (done) return give_up();
    const double factor = fall > 0 ? std::sqrt(kSlightFall / fall) : kLongestRung;
    distance *= std::clamp(factor, 1 / kLongestRung, kLongestRung);
    if (distance <= too_near || distance >= too_far) distance = std::sqrt(too_near * too_far);
  }

  /// What is left is a step, or else no fall at all.
  void give_up() {
    fall = far_fall;
    distance = std::isfinite(far_fall) ? too_far : HUGE_VAL;
  }

  double distance = 0;
  double fall = 0;
  double too_near = 0;
  double too_far = HUGE_VAL;
  double far_fall = HUGE_VAL;
  bool done = false;
};

std::vector<std::size_t> surveyed_coordinates(const std::vector<double>& point) {
  std::vector<std::size_t> coordinates(point.size());
  std::iota(coordinates.begin(), coordinates.end(), 0);
  if (point.size() <= kMostSurveyed) return coordinates;
  std::ranges::stable_sort(coordinates, {}, [&](std::size_t j) { return -std::abs(point[j]); });
  coordinates.resize(kMostSurveyed);
  return coordinates;
}

// Ladder 2k goes down the k-th surveyed coordinate, and ladder 2k + 1 up it.
std::vector<Reach> find_reaches(Surface& surface, const Spot& spot) {
  const std::vector<std::size_t> coordinates = surveyed_coordinates(spot.point);
  const auto size_at = [&](std::size_t i) { return 1 + std::abs(spot.point[coordinates[i / 2]]); };
  std::vector<Ladder> ladders(2 * coordinates.size());
  std::vector<std::size_t> climbing(ladders.size());
  std::iota(climbing.begin(), climbing.end(), 0);
  for (const std::size_t i : climbing) ladders[i].distance = kHeightDifference * size_at(i);
  for (std::size_t rung = 0; rung < kMostRungs && !climbing.empty(); ++rung) {
    const std::vector<double> heights =
        surface.heights(spot.point, climbing.size(), [&](std::size_t k, std::span<double> point) {
          const std::size_t i = climbing[k];
          point[coordinates[i / 2]] += i % 2 == 0 ? -ladders[i].distance : ladders[i].distance;
        });
    for (std::size_t k = 0; k < climbing.size(); ++k) {
      ladders[climbing[k]].tell(spot.height - heights[k], size_at(climbing[k]));
    }
    std::erase_if(climbing, [&](std::size_t i) { return ladders[i].done; });
  }
  for (const std::size_t i : climbing) ladders[i].give_up();

  std::vector<Reach> reaches;
  for (std::size_t k = 0; k < coordinates.size(); ++k) {
    const Ladder& down = ladders[2 * k];
    const Ladder& up = ladders[2 * k + 1];
    const double curvature =
        2 * (down.fall / down.distance + up.fall / up.distance) / (down.distance + up.distance);
    reaches.push_back({coordinates[k], -down.distance, up.distance, 1 / std::sqrt(curvature)});
  }
  return reaches;
}

/// The gradient and minus the Hessian, in units of the widths of some coordinates.
struct Parabola {
  std::vector<double> slope;
  Matrix curvature;
};

Parabola parabola_from_gradients(Surface& surface, const Spot& spot,
                                 const std::vector<Reach>& along) {
  const std::size_t count = along.size();
  Matrix points(2 * count + 1, surface.dimension());
  for (std::size_t i = 0; i < points.rows(); ++i) {
    std::ranges::copy(spot.point, points.row(i).begin());
    if (i == 2 * count) break;
    const Reach& reach = along[i / 2];
    points(i, reach.coordinate) += (i % 2 == 0 ? 1 : -1) * kGradientDifference * reach.width;
  }
  Matrix gradients;
  surface.heights(points, &gradients);
  Parabola parabola{std::vector<double>(count), Matrix(count, count)};
  for (std::size_t a = 0; a < count; ++a) {
    const std::size_t j = along[a].coordinate;
    parabola.slope[a] = gradients(2 * count, j) * along[a].width;
    const double span = (points(2 * a, j) - points(2 * a + 1, j)) / along[a].width;
    for (std::size_t b = 0; b < count; ++b) {
      const std::size_t k = along[b].coordinate;
      const double entry = (gradients(2 * a + 1, k) - gradients(2 * a, k)) * along[b].width / span;
      parabola.curvature(a, b) += entry / 2;
      parabola.curvature(b, a) += entry / 2;
    }
  }
  return parabola;
}

Parabola parabola_from_heights(Surface& surface, const Spot& spot,
                               const std::vector<Reach>& along) {
  Parabola parabola{std::vector<double>(along.size()), Matrix(along.size(), along.size())};
  Matrix& curvature = parabola.curvature;
  for (std::size_t a = 0; a < along.size(); ++a) {
    // Forth and back along a together with each b before it, and last along a alone.
    const std::vector<double> heights =
        surface.heights(spot.point, 2 * (a + 1), [&](std::size_t i, std::span<double> point) {
          const double step = i % 2 == 0 ? kHeightDifference : -kHeightDifference;
          point[along[a].coordinate] += step * along[a].width;
          if (i / 2 < a) point[along[i / 2].coordinate] += step * along[i / 2].width;
        });
    const auto bend = [&](std::size_t b) {
      return (2 * spot.height - heights[2 * b] - heights[2 * b + 1]) /
             (kHeightDifference * kHeightDifference);
    };
    parabola.slope[a] = (heights[2 * a] - heights[2 * a + 1]) / (2 * kHeightDifference);
    curvature(a, a) = bend(a);
    for (std::size_t b = 0; b < a; ++b) {
      curvature(a, b) = curvature(b, a) = (bend(b) - curvature(a, a) - curvature(b, b)) / 2;
    }
  }
  return parabola;
}

/// Whether `axis` is one standard deviation long, as far as two more heights can tell.
bool falls_as_foretold(Surface& surface, const Spot& spot, const std::vector<double>& axis) {
  const std::vector<double> heights =
      surface.heights(spot.point, 2, [&](std::size_t i, std::span<double> point) {
        const double step = i == 0 ? kCheckedDistance : -kCheckedDistance;
        for (std::size_t j = 0; j < point.size(); ++j) point[j] += step * axis[j];
      });
  const double bend = 2 * spot.height - heights[0] - heights[1];
  return std::abs(bend / (kCheckedDistance * kCheckedDistance) - 1) < kCheckedAgreement;
}

void add_principal_axes(Surface& surface, const Spot& spot, const std::vector<Reach>& along,
                        const Parabola& parabola, const Eigensystem& system, Survey& found) {
  found.newton_step.resize(surface.dimension());
  for (std::size_t k = 0; k < along.size(); ++k) {
    std::vector<double> direction(surface.dimension());
    double slope = 0;
    for (std::size_t a = 0; a < along.size(); ++a) {
      direction[along[a].coordinate] = system.vectors(a, k) * along[a].width;
      slope += system.vectors(a, k) * parabola.slope[a];
    }
    const double curvature = std::max(std::abs(system.values[k]), kLeastCurvature);
    std::vector<double> axis = direction;
    for (double& x : axis) x /= std::sqrt(curvature);
    const bool curved =
        system.values[k] > kDoubtfulCurvature || falls_as_foretold(surface, spot, axis);
    const double length = slope / (curved ? curvature : std::max(curvature, kDoubtfulCurvature));
    for (std::size_t j = 0; j < axis.size(); ++j) found.newton_step[j] += length * direction[j];
    if (curved) found.axes.push_back(std::move(axis));
    if (!curved) found.flats.push_back(std::move(direction));
  }
}

}  // namespace

double height_noise(double height) { return 1e-9 + 1e-13 * std::abs(height); }

Survey survey(Surface& surface, const Spot& spot) {
  Survey found{find_reaches(surface, spot)};
  std::vector<Reach> along = found.reaches;
  std::erase_if(along, [](const Reach& reach) { return !reach.closed(); });
  if (along.empty() || surface.dimension() > kMostSurveyed) return found;

  const Parabola parabola = surface.has_exact_gradient()
                                ? parabola_from_gradients(surface, spot, along)
                                : parabola_from_heights(surface, spot, along);
  const std::optional<Eigensystem> system = symmetric_eigen(parabola.curvature);
  // The widths come from longer steps than the curvature does. On a parabola they agree.
  for (std::size_t a = 0; a < along.size(); ++a) {
    const bool agrees = std::abs(std::log2(parabola.curvature(a, a))) < 1;
    if (!agrees || !system) found.rough.push_back(along[a].coordinate);
  }
  if (system) add_principal_axes(surface, spot, along, parabola, *system, found);
  return found;
}

}  // namespace pushforward
