#include "estimators/calibration_rows.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <numeric>
#include <utility>

#include "numerics/lane_algebra.hpp"
#include "numerics/linalg.hpp"
#include "numerics/text.hpp"
#include "pushforward/numerics/random.hpp"

namespace pushforward {
namespace {

/// Numbers in a window. Longer ones see more lags, but spread the same slices more thinly.
constexpr std::size_t kWindowNumbers = 6;
constexpr std::size_t kLagsTested = 3;
/// A z-score that chance does not reach in the few hundred tests of a panel.
constexpr double kClearScore = 4.5;
/// Enough rows to set the units.
constexpr std::size_t kRowsForUnits = 20'000;
/// Keeps collinear columns apart, relative to their variance.
constexpr double kCollinearRidge = 1e-9;
/// From the 5% to the 95% point of a standard normal.
constexpr double kNormalSpread = 3.29;

double sign_of(double x) { return static_cast<double>(x > 0) - static_cast<double>(x < 0); }

/// A sum of signs that are each as likely to be +1 as -1 unless there is dependence.
struct SignTest {
  void add(double sign) {
    sum += sign;
    count += sign * sign;
  }
  double score() const { return count > 0 ? sum / std::sqrt(count) : 0; }

  double sum = 0;
  double count = 0;
};

/// Dependence shows in some pairs of simulations and not in others, and with either sign.
struct PooledTest {
  void add(const SignTest& test) {
    squares += test.score() * test.score();
    count += test.count > 0 ? 1 : 0;
  }
  /// Wilson and Hilferty's normal score of a χ².
  bool clear() const {
    const double variance = 2 / (9 * count);
    return count > 0 &&
           std::cbrt(squares / count) - 1 + variance > kClearScore * std::sqrt(variance);
  }

  double squares = 0;
  double count = 0;
};

struct DependenceTests {
  /// `a` and `b` have one distribution, so the signs of a − b are independent if the rows are,
  /// however much the rows differ; and if they do not differ, a and b order them independently.
  void add(const std::vector<double>& a, const std::vector<double>& b,
           std::span<const std::size_t> shuffled) {
    std::array<SignTest, kLagsTested> at_lag;
    SignTest ordered_alike;
    for (std::size_t t = 0; t < a.size(); ++t) {
      for (std::size_t lag = 1; lag <= std::min(t, kLagsTested); ++lag) {
        at_lag[lag - 1].add(sign_of(a[t] - b[t]) * sign_of(a[t - lag] - b[t - lag]));
      }
    }
    for (std::size_t k = 0; k + 1 < a.size(); k += 2) {
      const std::size_t s = shuffled[k];
      const std::size_t t = shuffled[k + 1];
      ordered_alike.add(sign_of(a[s] - a[t]) * sign_of(b[s] - b[t]));
    }
    for (std::size_t k = 0; k < kLagsTested; ++k) serial[k].add(at_lag[k]);
    agreements.push_back(ordered_alike.score());
  }

  /// Two series may agree by chance, but then they disagree as often.
  bool rows_differ() const {
    double sum = 0;
    double against = 0;
    for (const double score : agreements) {
      sum += score;
      against += score < 0 ? 2 * score * score : 0;
    }
    return sum > kClearScore * std::sqrt(std::max<double>(agreements.size(), 2 * against));
  }

  std::array<PooledTest, kLagsTested> serial;
  std::vector<double> agreements;
};

std::vector<double> channel_of(std::span<const double> generated, const Panel::Channel& channel,
                               std::size_t length) {
  std::vector<double> values(length);
  for (std::size_t t = 0; t < length; ++t) values[t] = generated[channel.at(t)];
  return values;
}

/// Distances from the mean of both, in which changes of volatility show.
void fold(std::vector<double>& a, std::vector<double>& b) {
  const double total = std::reduce(a.begin(), a.end()) + std::reduce(b.begin(), b.end());
  for (std::vector<double>* values : {&a, &b}) {
    for (double& value : *values) value = std::abs(value - total / (2.0 * a.size()));
  }
}

std::size_t length_of(const Array& array) { return array.shape().empty() ? 1 : array.shape()[0]; }

void add_inputs(const std::string& name, const Array& array, Panel& panel) {
  const std::size_t width = array.size() / panel.length;
  const std::size_t before = panel.inputs.size();
  for (std::size_t j = 0; j < width; ++j) {
    std::vector<double> column = channel_of(array.values(), {j, width}, panel.length);
    const auto [least, most] = std::minmax_element(column.begin(), column.end());
    if (*least < *most && std::isfinite(std::reduce(column.begin(), column.end()))) {
      panel.inputs.push_back(std::move(column));
    }
  }
  if (panel.inputs.size() > before) panel.input_names.push_back(name);
}

/// The L for which L x has uncorrelated columns, or the identity where the rows cannot tell.
Matrix whitener_of(const Batch& points) {
  Matrix centred = points.rows();
  const std::size_t width = centred.columns();
  if (centred.rows() < 4 * width) return identity_matrix(width);
  for (std::size_t j = 0; j < width; ++j) {
    double mean = 0;
    for (std::size_t i = 0; i < centred.rows(); ++i) mean += centred(i, j) / centred.rows();
    for (std::size_t i = 0; i < centred.rows(); ++i) centred(i, j) -= mean;
  }
  Matrix scatter = gram(centred);
  for (std::size_t j = 0; j < width; ++j) {
    scatter(j, j) = scatter(j, j) > 0 ? scatter(j, j) * (1 + kCollinearRidge) : 1;
  }
  const std::optional<Matrix> root = cholesky(scatter);
  return root ? solve_lower(*root, identity_matrix(width)) : identity_matrix(width);
}

}  // namespace

std::string Panel::describe() const {
  std::string text = window > 1 ? "windows of " + counted(window, "row") : "rows";
  text += " of " + list_names(names);
  return inputs.empty() ? text : text + ", given " + list_names(input_names);
}

std::vector<Panel> find_panels(const Data& measured, const Data& inputs) {
  std::map<std::size_t, Panel> by_length;
  std::size_t first = 0;
  for (const auto& [name, array] : measured) {
    if (array.size() == 0) continue;
    Panel& panel = by_length[length_of(array)];
    panel.names.push_back(name);
    panel.length = length_of(array);
    const std::size_t width = array.size() / panel.length;
    for (std::size_t j = 0; j < width; ++j) panel.channels.push_back({first + j, width});
    first += array.size();
  }
  std::vector<Panel> panels;
  for (auto& [length, panel] : by_length) {
    for (const auto& [name, array] : inputs) {
      // As many inputs as rows, such as a covariance matrix, would explain any data.
      if (length_of(array) == length && array.size() < length * length / 2) {
        add_inputs(name, array, panel);
      }
    }
    panels.push_back(std::move(panel));
  }
  return panels;
}

void detect_dependence(const Matrix& pairs, Panel& panel) {
  bool serial = false;
  bool differing = false;
  Random random;
  std::vector<std::size_t> shuffled(panel.length);
  for (std::size_t t = 0; t < panel.length; ++t) {
    shuffled[t] = t;
    std::swap(shuffled[t], shuffled[random.below(t + 1)]);
  }
  for (const Panel::Channel& channel : panel.channels) {
    std::array<DependenceTests, 2> tests;
    for (std::size_t k = 0; k + 1 < pairs.rows(); k += 2) {
      std::vector<double> a = channel_of(pairs.row(k), channel, panel.length);
      std::vector<double> b = channel_of(pairs.row(k + 1), channel, panel.length);
      tests[0].add(a, b, shuffled);
      fold(a, b);
      tests[1].add(a, b, shuffled);
    }
    for (const DependenceTests& test : tests) {
      for (const PooledTest& lag : test.serial) serial = serial || lag.clear();
      differing = differing || test.rows_differ();
    }
  }
  if (serial) {
    const std::size_t wanted = std::min(kWindowNumbers / panel.channels.size(), panel.length / 10);
    panel.window = std::max<std::size_t>(wanted, 2);
  }
  if (differing && panel.inputs.empty()) {
    std::vector<double>& position = panel.inputs.emplace_back(panel.length);
    std::iota(position.begin(), position.end(), 0);
    panel.input_names.emplace_back("the row's position");
  }
}

template <class Visit>
void StandardRows::each_element(std::size_t index, const Visit& visit) const {
  std::size_t column = panel_.inputs.size();
  for (std::size_t t = ends_[index] + 1 - panel_.window; t <= ends_[index]; ++t) {
    for (const Panel::Channel& channel : panel_.channels) visit(column++, channel.at(t));
  }
}

StandardRows::StandardRows(Panel panel, std::span<const double> measured)
    : panel_(std::move(panel)) {
  std::size_t complete = 0;
  for (std::size_t t = 0; t < panel_.length; ++t) {
    ++complete;
    for (const Panel::Channel& channel : panel_.channels) {
      if (std::isnan(measured[channel.at(t)])) complete = 0;
    }
    if (complete >= panel_.window) ends_.push_back(t);
  }
  if (!ends_.empty()) standardize(measured);
}

void StandardRows::standardize(std::span<const double> measured) {
  shift_.resize(panel_.inputs.size() + panel_.window * panel_.channels.size());
  lower_ = identity_matrix(width());
  lower_ = whitener_of(rows_of(measured, kRowsForUnits));
  const Batch white = rows_of(measured, kRowsForUnits);
  for (std::size_t j = 0; j < width(); ++j) {
    const std::vector<double> sorted = sorted_column(white, j);
    const double median = quantile_of_sorted(sorted, 0.5);
    double scale =
        (quantile_of_sorted(sorted, 0.95) - quantile_of_sorted(sorted, 0.05)) / kNormalSpread;
    if (scale == 0) scale = sorted.back() - sorted.front();
    if (scale == 0) scale = median != 0 ? std::abs(median) : 1;
    for (double& element : lower_.row(j)) element /= scale;
    shift_[j] = median / scale;
  }
}

void StandardRows::read(std::span<const Lanes> generated, std::size_t first,
                        std::span<Lanes> rows) const {
  for (std::size_t i = 0; i < rows.size() / width(); ++i) {
    const std::span<Lanes> row = rows.subspan(i * width(), width());
    for (std::size_t j = 0; j < panel_.inputs.size(); ++j) {
      row[j] = Lanes::all(panel_.inputs[j][ends_[first + i]]);
    }
    each_element(first + i, [&](std::size_t j, std::size_t at) { row[j] = generated[at]; });
    lane_algebra::multiply_lower(lower_, row);
    lane_algebra::shift(-1, shift_, row);
  }
}

void StandardRows::pull_back(std::span<Lanes> rows, std::size_t first,
                             std::span<Lanes> adjoint) const {
  for (std::size_t i = 0; i < rows.size() / width(); ++i) {
    const std::span<Lanes> row = rows.subspan(i * width(), width());
    lane_algebra::multiply_lower_transposed(lower_, row);
    each_element(first + i, [&](std::size_t j, std::size_t at) {
      for (std::size_t lane = 0; lane < kLanes; ++lane) adjoint[at][lane] += row[j][lane];
    });
  }
}

Batch StandardRows::rows_of(std::span<const double> generated, std::size_t most) const {
  Batch rows(std::min(size(), most), width());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    const std::size_t index = i * size() / rows.size();
    for (std::size_t j = 0; j < panel_.inputs.size(); ++j) {
      rows(i, j) = panel_.inputs[j][ends_[index]];
    }
    each_element(index, [&](std::size_t j, std::size_t at) { rows(i, j) = generated[at]; });
  }
  for (std::size_t b = 0; b < rows.blocks(); ++b) {
    lane_algebra::multiply_lower(lower_, rows.block(b));
    lane_algebra::shift(-1, shift_, rows.block(b));
  }
  return rows;
}

std::vector<double> sorted_column(const Batch& points, std::size_t column) {
  std::vector<double> values(points.size());
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = points(i, column);
  std::sort(values.begin(), values.end());
  return values;
}

double quantile_of_sorted(std::span<const double> sorted, double probability) {
  const double position = probability * static_cast<double>(sorted.size() - 1);
  const auto below = static_cast<std::size_t>(position);
  return std::lerp(sorted[below], sorted[std::min(below + 1, sorted.size() - 1)], position - below);
}

}  // namespace pushforward
