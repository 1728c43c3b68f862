#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

#include "pushforward/density/density.hpp"

namespace pushforward {

using RowSampler = std::function<std::vector<double>(Random&)>;

/// Its columns are named a, b, c, ...
inline Table table_of(const std::vector<std::vector<double>>& rows) {
  Table table;
  for (std::size_t j = 0; j < rows[0].size(); ++j) {
    std::vector<double> values(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) values[i] = rows[i][j];
    table.columns.push_back({std::string(1, static_cast<char>('a' + j)), values});
  }
  return table;
}

inline Table drawn_table(std::size_t count, const RowSampler& draw, std::uint64_t seed = 1) {
  Random random{seed};
  std::vector<std::vector<double>> rows(count);
  for (std::vector<double>& row : rows) row = draw(random);
  return table_of(rows);
}

/// The midpoints of `count` equal cells.
inline std::vector<double> midpoints(double from, double to, std::size_t count) {
  std::vector<double> values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = std::lerp(from, to, (i + 0.5) / count);
  return values;
}

/// Every combination of the values, the last column varying fastest.
inline Table grid_table(const std::vector<std::vector<double>>& axes) {
  std::size_t size = 1;
  for (const std::vector<double>& axis : axes) size *= axis.size();
  Table table;
  for (std::size_t j = 0, run = size; j < axes.size(); ++j) {
    run /= axes[j].size();
    std::vector<double> values(size);
    for (std::size_t i = 0; i < size; ++i) values[i] = axes[j][i / run % axes[j].size()];
    table.columns.push_back({std::string(1, static_cast<char>('a' + j)), values});
  }
  return table;
}

inline double sum_of_exp(const std::vector<double>& scores) {
  double total = 0;
  for (const double score : scores) total += std::exp(score);
  return total;
}

inline double mean_of(std::span<const double> values) {
  return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(values.size());
}

/// Pearson's statistic as a normal score (Wilson and Hilferty), over the cells that expect five
/// draws, and the rest as one.
inline double misfit(const std::vector<double>& counts, const std::vector<double>& probabilities,
                     double draws) {
  double statistic = 0;
  double freedom = 0;
  double rest_seen = draws;
  double rest_expected = draws;
  for (std::size_t k = 0; k < counts.size(); ++k) {
    const double expected = draws * probabilities[k];
    if (expected < 5) continue;
    statistic += std::pow(counts[k] - expected, 2) / expected;
    freedom += 1;
    rest_seen -= counts[k];
    rest_expected -= expected;
  }
  statistic += std::pow(rest_seen - rest_expected, 2) / std::max(rest_expected, 0.005 * draws);
  return (std::cbrt(statistic / freedom) - 1 + 2 / (9 * freedom)) / std::sqrt(2 / (9 * freedom));
}

/// Eight Gaussians of covariance I / 2 on a circle of radius 4.
inline std::vector<double> ring_row(Random& random) {
  const double angle = M_PI / 4 * static_cast<double>(random.below(8));
  return {4 * std::cos(angle) + random.normal() * M_SQRT1_2,
          4 * std::sin(angle) + random.normal() * M_SQRT1_2};
}

inline double ring_log_density(double x, double y) {
  double total = 0;
  for (int k = 0; k < 8; ++k) {
    total += std::exp(-std::pow(x - 4 * std::cos(M_PI / 4 * k), 2) -
                      std::pow(y - 4 * std::sin(M_PI / 4 * k), 2));
  }
  return std::log(total / (8 * M_PI));
}

}  // namespace pushforward
