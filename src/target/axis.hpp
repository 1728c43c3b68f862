#pragma once

#include <optional>
#include <span>
#include <vector>

#include "pushforward/target/black_box.hpp"

namespace pushforward {

/// How one coordinate u of a black box stands for one of the user's parameters: the score
/// t = origin + scale × u, turned if it is periodic, then carried by `map`.
struct Axis {
  /// With a prior, which makes u standard normal.
  explicit Axis(const Parameter& parameter);
  /// With none. u is 0 at starts[0], and of order 1 at the others.
  Axis(const FreeParameter& parameter, std::span<const double> starts);

  /// Replaces coordinates by values, and writes their slopes unless `slopes` is empty.
  void carry(std::span<double> coordinates, std::span<double> slopes) const;
  /// What this coordinate adds to the user's function to make a log density in u, and its slope.
  double log_weight(double u) const;
  double log_weight_slope(double u) const;

  /// Of a periodic axis: the prior probability from the lower end to a coordinate's value, and
  /// back.
  double turn_at(double u) const;
  double coordinate_at(double turn) const;
  /// A cut that fewer of these coordinates lie near, or the present one if that will do.
  double best_cut(std::span<const double> coordinates) const;

  Prior map;
  double origin = 0;
  double scale = 1;
  /// The turn at which a periodic parameter's circle is cut open: u runs from -∞ to ∞ there.
  std::optional<double> cut;
  /// Where the starts are: their coordinates, or their turns if there is a cut.
  std::vector<double> start_places;
  /// log_weight is constant + linear × t + quadratic × t².
  double constant = 0;
  double linear = 0;
  double quadratic = 0;
  /// Whether log_weight leaves out the slope of the map, and so is the prior density of the value.
  bool weighs_value = false;
};

}  // namespace pushforward
