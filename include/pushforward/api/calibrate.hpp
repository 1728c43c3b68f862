#pragma once

#include "pushforward/api/model.hpp"
#include "pushforward/estimators/calibrate.hpp"

namespace pushforward {

/// Fits the model's `param`s by generating its observations again and again, with no likelihood. A
/// value that the data gives for a param is a first guess.
Calibration calibrate(const Model& model, const Data& data, const CalibrateOptions& options = {});

}  // namespace pushforward
