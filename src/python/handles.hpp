#pragma once

#include <memory>
#include <vector>

#include "pushforward/target/target.hpp"
#include "pushforward/transport/learned_density.hpp"

namespace pushforward {

/// What Python holds of a Target, whose own type is hidden.
struct TargetHandle {
  std::shared_ptr<const Target> target;
};

/// A learned map, with the centring of the run that it came from, if any.
struct MapHandle {
  LearnedDensity density;
  std::vector<double> centring;
};

}  // namespace pushforward
