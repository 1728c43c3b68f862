#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "estimators/calibration_rows.hpp"
#include "pushforward/estimators/calibrate.hpp"

namespace pushforward {

/// A vector for each data set, such that the squared length of a difference is a distance between
/// two of them. Chance alone makes that of order 1, however many rows there are.
class DataFeatures {
 public:
  virtual ~DataFeatures() = default;

  virtual std::size_t size() const = 0;
  /// Of the first `live` lanes. `features` starts as zeros.
  virtual void measure(std::span<const Lanes> generated, std::size_t live,
                       std::span<Lanes> features) const = 0;
  /// Adds the gradient of weights · features to `adjoint`. Only energy_features have it.
  virtual void pull_back(std::span<const Lanes> /*generated*/, std::span<const Lanes> /*weights*/,
                         std::span<Lanes> /*adjoint*/) const {}
};

/// The sliced energy distance of each panel, times its rows: 2 ∫ (F − G)² along random directions,
/// on a grid. The cost is linear in the rows. `panels` must outlive the result.
std::unique_ptr<const DataFeatures> energy_features(std::span<const StandardRows> panels,
                                                    std::span<const double> measured,
                                                    std::size_t parameters, Random random);

/// A user's summaries, each in units of its spread when blocks of the measured rows are resampled.
std::unique_ptr<const DataFeatures> summary_features(Summaries summaries, const Data& measured,
                                                     Random random);

}  // namespace pushforward
