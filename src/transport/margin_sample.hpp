#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "pushforward/transport/margins.hpp"

namespace pushforward {

/// One value of a coordinate. Samples are sorted by value, and their weights sum to their
/// effective size.
struct WeightedValue {
  double value;
  double weight;
  /// Whether it judges fits to the others.
  bool held_out;
};

/// The log density at x of the distribution that `spline` carries to the standard normal, less a
/// constant.
double margin_log_density(const MonotoneSpline& spline, double x);

/// `smooth`, corrected for the heaps, gaps and edges of the sample if held-out values confirm any.
MonotoneSpline add_detail(const MonotoneSpline& smooth, std::span<const WeightedValue> sample);

}  // namespace pushforward
