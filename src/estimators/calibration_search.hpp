#pragma once

#include <cstddef>
#include <vector>

#include "estimators/calibration_distance.hpp"

namespace pushforward {

/// For each coordinate, about the change that matters near the start. It is 1 unless the coordinate
/// is unbounded and the data's units are far from that. `clear_change` is a distance that matters.
std::vector<double> find_units(Discrepancy& discrepancy, const CommonNoise& noise,
                               double clear_change);

/// The start, then points at several distances around it.
Matrix scatter_points(std::span<const double> start, std::span<const double> units,
                      std::size_t count, Random random);

struct SearchPlan {
  std::vector<double> units;
  std::size_t starts = 1;
  bool pathwise = false;
  CommonNoise noise;
};

/// Descends from the best of many scattered points: by L-BFGS on pathwise gradients, or else by an
/// evolution strategy. Returns the ends, best first. Throws InputError if every point fails.
std::vector<std::vector<double>> search_widely(Discrepancy& discrepancy, const SearchPlan& plan,
                                               Random random);

}  // namespace pushforward
