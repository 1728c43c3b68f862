#pragma once

#include <span>

#include "estimators/calibration_rows.hpp"
#include "estimators/calibration_runs.hpp"

namespace pushforward {

struct ClassifierFinding {
  /// Held out, in the panel where it is highest. NaN if every panel is too short.
  double accuracy;
  /// The accuracy is high, and clearly higher than between two simulations.
  bool tells_apart = false;
  /// It does so only by the order of the rows, to which the model gives no meaning.
  bool by_order = false;
};

/// Trains boosted trees to tell simulations at `point` from the measured rows. With `check_order`,
/// rows that the model takes for independent are also judged in windows, unless they are sorted.
ClassifierFinding judge_by_classifier(SimulationRuns& runs, std::span<const StandardRows> panels,
                                      std::span<const double> point, bool check_order,
                                      Random random);

}  // namespace pushforward
