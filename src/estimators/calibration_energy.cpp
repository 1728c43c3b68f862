#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "estimators/calibration_features.hpp"
#include "numerics/lane_algebra.hpp"
#include "numerics/vector_math.hpp"

namespace pushforward {
namespace {

/// Rows that are worked on at once, so that they stay in the cache.
constexpr std::size_t kRowsAtOnce = 32;
constexpr std::size_t kRowsForGrid = 4096;
/// A few hundred simulations have to estimate the covariance of the features.
constexpr std::size_t kFeatureBudget = 256;
constexpr std::size_t kFewestCells = 4;
constexpr std::size_t kMostCells = 32;
constexpr std::size_t kDirectionsPerColumn = 4;
/// The grid leaves this share of the rows, and at least so many, beyond each end.
constexpr double kShareBeyondGrid = 0.002;
constexpr double kRowsBeyondGrid = 1;

/// asinh(x), which tames heavy tails but keeps a slope however far a simulation strays.
/// `stretch` receives its inverse slope.
void tame(std::span<const Lanes> x, std::span<Lanes> tamed, std::span<Lanes> stretch) {
  for (std::size_t i = 0; i < x.size(); ++i) {
    const Lanes value = x[i];
    Lanes root;
    for (std::size_t l = 0; l < kLanes; ++l) root[l] = std::sqrt(1 + value[l] * value[l]);
    stretch[i] = root;
    for (std::size_t l = 0; l < kLanes; ++l) root[l] += std::abs(value[l]);
    tamed[i] = root;
  }
  vector_math::log(tamed.first(x.size()), tamed);
  for (std::size_t i = 0; i < x.size(); ++i) {
    Lanes value = tamed[i];
    for (std::size_t l = 0; l < kLanes; ++l) value[l] = std::copysign(value[l], x[i][l]);
    tamed[i] = value;
  }
}

/// Unit vectors: the axes of the newest row, then random ones. The inputs together weigh as much as
/// the rest.
Matrix draw_directions(const StandardRows& rows, std::size_t parameters, Random& random) {
  const std::size_t width = rows.width();
  const std::size_t inputs = rows.panel().inputs.size();
  if (width == 1) return {1, 1, 1};
  const std::size_t count = std::max(kDirectionsPerColumn * width, parameters);
  Matrix directions(std::min(count, std::max(kFeatureBudget / kFewestCells, 2 * width)), width);
  for (std::size_t d = 0; d < directions.rows(); ++d) {
    if (d < rows.panel().channels.size()) {
      directions(d, width - 1 - d) = 1;
      continue;
    }
    double squares = 0;
    for (std::size_t j = 0; j < width; ++j) {
      directions(d, j) = random.normal() / std::sqrt(j < inputs ? inputs : width - inputs);
      squares += directions(d, j) * directions(d, j);
    }
    for (double& element : directions.row(d)) element /= std::sqrt(squares);
  }
  return directions;
}

/// Along each direction a grid cuts the line into cells, and a cell's feature is the mean over the
/// rows of a ramp that rises from 0 to 1 across it: the mean of 1 − F there. The ramps at the ends
/// go on rising, so that rows beyond the grid are still drawn back.
class Slices {
 public:
  Slices(const StandardRows& rows, std::span<const double> measured, std::size_t parameters,
         Random random)
      : rows_(rows), directions_(draw_directions(rows, parameters, random)) {
    const auto supported = static_cast<std::size_t>(std::sqrt(rows.size()) / 2);
    cells_ = std::clamp(std::min(supported, kFeatureBudget / directions_.rows()), kFewestCells,
                        kMostCells);
    lay_grids(rows.rows_of(measured, kRowsForGrid));
  }

  std::size_t size() const { return directions_.rows() * cells_; }

  void measure(std::span<const Lanes> generated, std::span<Lanes> features) const {
    std::vector<Tally> tallies(size() * kLanes);
    each_tile(generated, [&](std::size_t /*first*/, const Tile& tile) {
      for (std::size_t i = 0; i < tile.rows; ++i) {
        for (std::size_t d = 0; d < directions_.rows(); ++d) {
          const Lanes& position = tile.positions[i * directions_.rows() + d];
          Tally* const of_direction = &tallies[d * cells_ * kLanes];
          const std::array<int, kLanes> cell = cells_at(position);
          for (std::size_t l = 0; l < kLanes; ++l) {
            Tally& tally = of_direction[cell[l] * kLanes + l];
            tally = {tally.count + 1, tally.positions + position[l]};
          }
        }
      }
    });
    for (std::size_t d = 0; d < directions_.rows(); ++d) {
      for (std::size_t l = 0; l < kLanes; ++l) {
        double beyond = 0;
        for (std::size_t cell = cells_; cell-- > 0;) {
          const Tally& tally = tallies[(d * cells_ + cell) * kLanes + l];
          features[d * cells_ + cell][l] =
              weights_[d] * (beyond + tally.positions - tally.count * cell);
          beyond += tally.count;
        }
      }
    }
  }

  void pull_back(std::span<const Lanes> generated, std::span<const Lanes> weights,
                 std::span<Lanes> adjoint) const {
    const std::size_t width = rows_.width();
    std::vector<Lanes> slopes(directions_.rows());
    std::vector<Lanes> pulled;
    each_tile(generated, [&](std::size_t first, const Tile& tile) {
      pulled.assign(tile.rows * width, {});
      for (std::size_t i = 0; i < tile.rows; ++i) {
        for (std::size_t d = 0; d < slopes.size(); ++d) {
          const std::array<int, kLanes> cell = cells_at(tile.positions[i * slopes.size() + d]);
          for (std::size_t l = 0; l < kLanes; ++l) {
            slopes[d][l] = weights_[d] * weights[d * cells_ + cell[l]][l];
          }
        }
        lane_algebra::add_transposed_product(directions_, slopes, {&pulled[i * width], width});
      }
      for (std::size_t k = 0; k < pulled.size(); ++k) {
        for (std::size_t l = 0; l < kLanes; ++l) pulled[k][l] /= tile.stretch[k][l];
      }
      rows_.pull_back(pulled, first, adjoint);
    });
  }

 private:
  struct Tally {
    double count = 0;
    double positions = 0;
  };
  struct Tile {
    std::size_t rows;
    /// For each row, on each direction's grid.
    std::span<const Lanes> positions;
    std::span<const Lanes> stretch;
  };

  /// NaN falls in cell 0, and spoils its feature.
  std::array<int, kLanes> cells_at(const Lanes& position) const {
    const auto last = static_cast<double>(cells_ - 1);
    std::array<int, kLanes> cell{};
    for (std::size_t l = 0; l < kLanes; ++l) {
      const double above = position[l] > 0 ? position[l] : 0;
      cell[l] = static_cast<int>(above < last ? above : last);
    }
    return cell;
  }

  template <class Visit>
  void each_tile(std::span<const Lanes> generated, const Visit& visit) const {
    const std::size_t width = rows_.width();
    const std::size_t count = directions_.rows();
    std::vector<Lanes> standard(kRowsAtOnce * width);
    std::vector<Lanes> tamed(standard.size());
    std::vector<Lanes> stretch(standard.size());
    std::vector<Lanes> positions(kRowsAtOnce * count);
    for (std::size_t first = 0; first < rows_.size(); first += kRowsAtOnce) {
      const std::size_t rows = std::min(kRowsAtOnce, rows_.size() - first);
      standard.resize(rows * width);
      rows_.read(generated, first, standard);
      tame(standard, tamed, stretch);
      for (std::size_t i = 0; i < rows; ++i) {
        const std::span<Lanes> position(&positions[i * count], count);
        lane_algebra::multiply(directions_, {&tamed[i * width], width}, position);
        lane_algebra::shift(-1, origins_, position);
      }
      visit(first, Tile{rows, positions, stretch});
    }
  }

  /// Scales each direction so that a cell has length 1.
  void lay_grids(const Batch& measured) {
    Batch tamed = measured;
    Batch stretch = measured;
    tame(measured.lanes(), tamed.lanes(), stretch.lanes());
    Batch projected(measured.size(), directions_.rows());
    for (std::size_t b = 0; b < tamed.blocks(); ++b) {
      lane_algebra::multiply(directions_, tamed.block(b), projected.block(b));
    }
    const double beyond = std::clamp(kRowsBeyondGrid / measured.size(), kShareBeyondGrid, 0.25);
    for (std::size_t d = 0; d < directions_.rows(); ++d) {
      const std::vector<double> sorted = sorted_column(projected, d);
      const double lowest = quantile_of_sorted(sorted, beyond);
      const double highest = quantile_of_sorted(sorted, 1 - beyond);
      const double spacing = std::max(highest - lowest, 1.0) / cells_;
      for (double& element : directions_.row(d)) element /= spacing;
      origins_.push_back((lowest + highest) / (2 * spacing) - cells_ / 2.0);
      weights_.push_back(std::sqrt(2 * spacing / directions_.rows() / rows_.size()));
    }
  }

  const StandardRows& rows_;
  Matrix directions_;
  std::size_t cells_ = 0;
  std::vector<double> origins_;
  std::vector<double> weights_;
};

class EnergyFeatures final : public DataFeatures {
 public:
  explicit EnergyFeatures(std::vector<Slices> panels) : panels_(std::move(panels)) {}

  std::size_t size() const override {
    std::size_t total = 0;
    for (const Slices& slices : panels_) total += slices.size();
    return total;
  }

  void measure(std::span<const Lanes> generated, std::size_t /*live*/,
               std::span<Lanes> features) const override {
    for (const Slices& slices : panels_) {
      slices.measure(generated, features);
      features = features.subspan(slices.size());
    }
  }

  void pull_back(std::span<const Lanes> generated, std::span<const Lanes> weights,
                 std::span<Lanes> adjoint) const override {
    for (const Slices& slices : panels_) {
      slices.pull_back(generated, weights, adjoint);
      weights = weights.subspan(slices.size());
    }
  }

 private:
  std::vector<Slices> panels_;
};

}  // namespace

std::unique_ptr<const DataFeatures> energy_features(std::span<const StandardRows> panels,
                                                    std::span<const double> measured,
                                                    std::size_t parameters, Random random) {
  std::vector<Slices> slices;
  for (const StandardRows& rows : panels) {
    slices.emplace_back(rows, measured, parameters, random.split(slices.size()));
  }
  return std::make_unique<EnergyFeatures>(std::move(slices));
}

}  // namespace pushforward
