#pragma once

#include <cstddef>
#include <vector>

#include "estimators/optimization_surface.hpp"

namespace pushforward {

/// The full curvature takes memory as the square of this, and time as its cube.
inline constexpr std::size_t kMostSurveyed = 1000;

/// How the surface falls away from a point along one coordinate.
struct Reach {
  std::size_t coordinate = 0;
  /// The signed distances at which it has fallen slightly. Infinite where it never does: there it
  /// levels off or rises, or the support ends first.
  double down = 0;
  double up = 0;
  /// The standard deviation that those falls imply, if both are finite.
  double width = 0;

  bool closed() const { return std::isfinite(up - down); }
  /// The nearer of the two.
  double nearest() const { return up < -down ? up : down; }
};

/// The shape of a surface around a point.
struct Survey {
  /// Of each coordinate, or of the kMostSurveyed that lie furthest out.
  std::vector<Reach> reaches;

  // The rest is along the closed coordinates, and is empty if there are too many coordinates.

  /// Axes of one standard deviation: the covariance is the sum of their outer products.
  std::vector<std::vector<double>> axes;
  /// Directions with no curvature, of about one conditional standard deviation.
  std::vector<std::vector<double>> flats;
  /// Coordinates along which the surface is no parabola.
  std::vector<std::size_t> rough;
  std::vector<double> newton_step;
};

Survey survey(Surface& surface, const Spot& spot);

/// Differences of height smaller than this may be rounding.
double height_noise(double height);

}  // namespace pushforward
