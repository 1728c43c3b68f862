#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "pushforward/numerics/batch.hpp"
#include "pushforward/target/data.hpp"

namespace pushforward {

/// The measured arrays of one length, side by side.
struct Panel {
  /// Row t of a channel is element first + t × stride of a simulation.
  struct Channel {
    std::size_t first;
    std::size_t stride;
    std::size_t at(std::size_t row) const { return first + row * stride; }
  };

  std::vector<std::string> names;
  std::size_t length = 0;
  std::vector<Channel> channels;
  /// Columns of that length which the simulations take as given, and the arrays they come from.
  std::vector<std::vector<double>> inputs;
  std::vector<std::string> input_names;
  std::size_t window = 1;

  /// "windows of 6 rows of y, given x".
  std::string describe() const;
};

/// Arrays of one length form a panel, with those inputs of that length that vary.
std::vector<Panel> find_panels(const Data& measured, const Data& inputs);

/// Looks at simulations for what single rows would hide. Where neighbouring rows depend on each
/// other, it widens the window. Where rows differ and no input says how, it makes their position an
/// input. Rows 2k and 2k + 1 of `pairs` are independent simulations at one point.
void detect_dependence(const Matrix& pairs, Panel& panel);

/// The complete windows of a panel, each after the inputs of its last row, in standard units: each
/// column is what the measured columns before it leave unexplained, centred and scaled. So a
/// regression is compared by its residuals and a series by its innovations, whatever their units.
class StandardRows {
 public:
  StandardRows(Panel panel, std::span<const double> measured);

  const Panel& panel() const { return panel_; }
  /// If it is 0, nothing else may be asked.
  std::size_t size() const { return ends_.size(); }
  std::size_t width() const { return shift_.size(); }

  /// Rows from `first` on, of kLanes simulations, until `rows` is full.
  void read(std::span<const Lanes> generated, std::size_t first, std::span<Lanes> rows) const;
  /// Adds the transpose of read() to `adjoint`. It overwrites `rows`.
  void pull_back(std::span<Lanes> rows, std::size_t first, std::span<Lanes> adjoint) const;
  /// At most `most` rows of one simulation, evenly spaced.
  Batch rows_of(std::span<const double> generated, std::size_t most) const;

 private:
  /// Calls visit(column, element of a simulation) for the window of row `index`.
  template <class Visit>
  void each_element(std::size_t index, const Visit& visit) const;
  void standardize(std::span<const double> measured);

  Panel panel_;
  /// The last row of each window.
  std::vector<std::size_t> ends_;
  /// standard = lower × raw − shift.
  Matrix lower_;
  std::vector<double> shift_;
};

std::vector<double> sorted_column(const Batch& points, std::size_t column);
/// By linear interpolation.
double quantile_of_sorted(std::span<const double> sorted, double probability);

}  // namespace pushforward
