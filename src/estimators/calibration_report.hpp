#pragma once

#include "estimators/calibration_bootstrap.hpp"
#include "estimators/calibration_judge.hpp"
#include "pushforward/estimators/calibrate.hpp"

namespace pushforward {

/// A finished fit, still in coordinates.
struct CalibratedPoint {
  Refits refits;
  /// In the plain metric.
  double distance = 0;
  bool converged = false;
  /// Of the simulations behind the refits.
  double failed_share = 0;
};

/// The summary, the bootstrap, the scores and the verdict, in the user's own terms.
Calibration report_calibration(const Simulator& simulator, const CalibratedPoint& fit,
                               const ClassifierFinding& finding, double level);

}  // namespace pushforward
