#pragma once

#include <cstddef>
#include <vector>

#include "pushforward/model/story.hpp"

namespace pushforward {

/// Some draws of a site, solved from observed elements of a map's output: x = log(y).
struct Solution {
  std::size_t site = 0;
  /// Whole repeats of the site's placeholder, and their values.
  Positions elements;
  Expr value;
  /// log |dx/dy| for each element; empty for a discrete site.
  Expr log_jacobian;
  /// The value is NaN wherever the map cannot give the observation.
  bool partial = false;
  /// What was observed, for each element.
  std::size_t quantity = 0;
  Positions positions;
};

/// A node of the graph that the data gives in full.
struct Pin {
  Expr node;
  Expr value;
};

struct Inversions {
  std::vector<Solution> solutions;
  std::vector<Pin> pins;
};

/// Solves for each observed element that is computed rather than drawn. Throws NotInvertible if its
/// map is not element-wise and invertible.
Inversions invert_observed_maps(const Story& story);

class NotInvertible : public ModelError {
 public:
  NotInvertible(const Quantity& observed, std::size_t position);
};

}  // namespace pushforward
