#pragma once

#include <optional>

#include "pushforward/transport/fit.hpp"
#include "transport/framed.hpp"

namespace pushforward {

/// A quadratic function fitted to a log likelihood by least squares. Where that fits, π_β is known
/// for a β far beyond the reach of importance weights.
class Quadratic {
 public:
  /// The log_densities are the log likelihood's values. Nothing if there are too few draws, or if
  /// the fit explains little of those that are held out.
  static std::optional<Quadratic> fit(const TrainingSet& training);

  /// The standard deviation of the held-out residuals.
  double error() const { return error_; }
  /// The product of exp(β × quadratic) and a centred normal prior, if that is a proper Gaussian.
  std::optional<FramedMap> posterior(double beta, double prior_sd) const;

 private:
  /// The function is yᵀ form y, for y = the point in `whitening`'s frame, followed by 1.
  FramedMap whitening_;
  Matrix form_;
  double error_ = 0;
};

}  // namespace pushforward
