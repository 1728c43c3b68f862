#pragma once

#include <cstddef>
#include <vector>

#include "estimators/optimization_survey.hpp"

namespace pushforward {

/// Where a search ended, and what kind of place that is.
struct Summit {
  Spot spot;
  Survey shape;
  Outcome outcome = Outcome::kUnfinished;
  /// The coordinates that the outcome is about.
  std::vector<std::size_t> culprits;
  /// Whether the shape's axes give standard errors.
  bool has_errors = false;
};

/// Finishes a search by Newton's method, and judges the result.
Summit settle(Surface& surface, Spot spot, Random random);

}  // namespace pushforward
