#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "pushforward/numerics/matrix.hpp"
#include "transport/training.hpp"
#include "transport/triangular.hpp"

namespace pushforward {

/// A triangular map along learned axes, z = frame (x - origin). So it depends neither on the order
/// of the coordinates nor on their directions. With no rows it is a Gaussian.
struct FramedMap {
  std::vector<double> origin;
  Matrix frame;
  std::vector<Row> rows;
  /// Of the t that the map leads to, if that is learned too. Otherwise it leads to a normal.
  std::optional<double> heaviness;

  /// Null if the frame is singular.
  MapPointer map() const;
  /// Throws InputError if it is.
  LearnedDensity density(double tail_share) const;
  /// z at each point, and the same followed by a coordinate of ones.
  Batch in_frame(const Batch& points) const;
  Batch with_ones(const Batch& points) const;
};

/// The Gaussian of the draws' moments, on the axes nearest to the coordinates' own.
FramedMap gaussian_frame(const TrainingSet& training);

enum class Loss : bool { kLikelihood, kValues };

/// Improves every parameter at once, the frame's too.
FramedMap polish(const FramedMap& start, const TrainingSet& training, Loss loss,
                 std::size_t max_evaluations);

enum class Search : std::uint8_t {
  kNone,      ///< Polish the start's parameters.
  kTerms,     ///< Also choose its terms again.
  kAllFrames  ///< Also try frames that owe nothing to it.
};

/// The best on held-out draws of several ways to improve `start`.
FramedMap improve(const FramedMap& start, const Split& data, Search search);

/// How many draws a fit in this dimension can make use of.
std::size_t useful_draws(std::size_t dimension);

}  // namespace pushforward
