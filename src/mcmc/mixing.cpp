#include "mcmc/mixing.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "mcmc/block.hpp"

namespace pushforward {
namespace {

// A chain lags if its surroundings hold e^-margin of the best chain's mass, or less. The margin
// grows with the root of the dimension, as the noise of that estimate does.
constexpr double kNegligibleLogMass = 12;
constexpr double kLogMassNoise = 3;
// Without gradients the volume of a mode is unknown, so allow this many nats per dimension.
constexpr double kUnknownLogVolume = 3;

// A chain that would catch up in so many more windows is not dropped.
constexpr double kWindowsToCatchUp = 2;
constexpr double kHighestAutocorrelation = 0.999;

double lane_total(const Lanes& lanes) {
  return std::reduce(lanes.values.begin(), lanes.values.end());
}

struct ColumnMixing {
  double variance = 0;
  double disagreement = 1;
  double autocorrelation = 1;
  double own_autocorrelation = 1;
};

ColumnMixing mixing_of_column(const Batch& batch, std::size_t column, std::size_t width) {
  const std::size_t stride = width / kLanes;
  const std::size_t half = batch.blocks() / stride / 2;
  const double origin = batch(0, column);
  double sum = 0;
  double half_squares = 0;
  double chain_squares = 0;
  Lanes squares;
  Lanes jumps;
  for (std::size_t b = 0; b < stride; ++b) {
    std::array<Lanes, 2> halves;
    Lanes previous = batch.block(b)[column];
    for (std::size_t row = 0; row < 2 * half; ++row) {
      const Lanes x = batch.block(row * stride + b)[column];
      Lanes& part = halves[row >= half];
      for (std::size_t i = 0; i < kLanes; ++i) {
        part[i] += x[i] - origin;
        squares[i] += (x[i] - origin) * (x[i] - origin);
        jumps[i] += (x[i] - previous[i]) * (x[i] - previous[i]);
      }
      previous = x;
    }
    for (std::size_t i = 0; i < kLanes; ++i) {
      sum += halves[0][i] + halves[1][i];
      half_squares += halves[0][i] * halves[0][i] + halves[1][i] * halves[1][i];
      chain_squares += (halves[0][i] + halves[1][i]) * (halves[0][i] + halves[1][i]);
    }
  }
  const auto rows = static_cast<double>(2 * half);
  const double count = rows * static_cast<double>(width);
  const double mean_square = sum * sum / count / count;
  const double variance = lane_total(squares) / count - mean_square;
  if (!(variance > 0)) return {};
  const double own_variance = (lane_total(squares) - chain_squares / rows) / (count - width);
  const double half_jump = lane_total(jumps) / (count - width) / 2;
  return {variance, (2 * half_squares / rows / count - mean_square) / variance,
          1 - half_jump / variance, own_variance > 0 ? 1 - half_jump / own_variance : 1};
}

// The log of the volume around a chain, as its gradients tell it, up to a constant.
std::vector<double> log_volumes(const Trace& window) {
  const std::size_t stride = window.width / kLanes;
  std::vector<double> volumes(window.width);
  for (std::size_t b = 0; b < stride; ++b) {
    for (std::size_t j = 0; j < window.gradients.dimension(); ++j) {
      Lanes squares;
      for (std::size_t row = 0; row < window.rows(); ++row) {
        const Lanes g = window.gradients.block(row * stride + b)[j];
        for (std::size_t i = 0; i < kLanes; ++i) squares[i] += g[i] * g[i];
      }
      for (std::size_t i = 0; i < kLanes; ++i) {
        if (squares[i] > 0) volumes[b * kLanes + i] -= std::log(squares[i]) / 2;
      }
    }
  }
  return volumes;
}

}  // namespace

WindowMixing measure_mixing(const Trace& window) {
  const std::size_t dimension = window.points.dimension();
  WindowMixing mixing;
  for (std::size_t j = 0; j < dimension; ++j) {
    const ColumnMixing column = mixing_of_column(window.points, j, window.width);
    mixing.spreads.push_back(std::sqrt(column.variance));
    if (column.disagreement > mixing.disagreement) mixing.most_disputed_coordinate = j;
    mixing.disagreement = std::max(mixing.disagreement, column.disagreement);
    mixing.autocorrelation = std::max(mixing.autocorrelation, column.autocorrelation);
    mixing.own_autocorrelation = std::max(mixing.own_autocorrelation, column.own_autocorrelation);
  }
  const ColumnMixing of_density = mixing_of_column(window.statistics, kLogDensity, window.width);
  if (of_density.variance > 0) {
    mixing.disagreement = std::max(mixing.disagreement, of_density.disagreement);
  }
  // Half of the expected maximum of the noise, since the worst coordinate is often truly the worst.
  const double luck =
      std::sqrt(std::log(dimension) / 2 / static_cast<double>(window.points.size()));
  for (double* rho : {&mixing.autocorrelation, &mixing.own_autocorrelation}) {
    *rho = std::min(*rho - luck * (1 - *rho * *rho), kHighestAutocorrelation);
  }
  const double rho = std::max(mixing.autocorrelation, 0.0);
  mixing.autocorrelation_time = (1 + rho) / (1 - rho);
  return mixing;
}

Standings rank_chains(const Trace& window, double slack) {
  const std::size_t chains = window.width;
  const std::size_t half = window.rows() / 2;
  std::vector<double> heights(chains);
  std::vector<double> rises(chains);
  for (std::size_t chain = 0; chain < chains; ++chain) {
    for (std::size_t row = 0; row < half; ++row) {
      const double late = window.statistics((half + row) * chains + chain, kLogDensity);
      heights[chain] += late / half;
      rises[chain] += 2 * (late - window.statistics(row * chains + chain, kLogDensity)) / half;
    }
  }
  const auto dimension = static_cast<double>(window.points.dimension());
  double margin = slack + kNegligibleLogMass + kLogMassNoise * std::sqrt(dimension);
  std::vector<double> masses = heights;
  const auto [lowest, highest] = std::minmax_element(heights.begin(), heights.end());
  if (window.gradients.size() == 0) {
    margin += kUnknownLogVolume * dimension;
  } else if (*highest - *lowest > margin) {
    const std::vector<double> volumes = log_volumes(window);
    for (std::size_t chain = 0; chain < chains; ++chain) masses[chain] += volumes[chain];
  }
  const std::size_t best = std::max_element(masses.begin(), masses.end()) - masses.begin();
  const auto deficit = [&](std::size_t chain) {
    return std::min(heights[best] - heights[chain], masses[best] - masses[chain]);
  };

  std::vector<std::size_t> front{best};
  for (std::size_t chain = 0; chain < chains; ++chain) {
    if (chain != best && deficit(chain) <= margin) front.push_back(chain);
  }
  Standings standings{.best = best, .leader_count = front.size(), .rises = std::move(rises)};
  for (std::size_t chain = 0, copies = 0; chain < chains; ++chain) {
    const bool lags = chain != best && !(deficit(chain) <= margin);
    standings.leaders.push_back(lags ? front[copies++ % front.size()] : chain);
    standings.deficits.push_back(deficit(chain));
  }
  return standings;
}

std::vector<std::size_t> choose_survivors(const Standings& standings, double tolerance) {
  std::vector<std::size_t> survivors = standings.leaders;
  for (std::size_t chain = 0; chain < survivors.size(); ++chain) {
    const double hope = std::max(tolerance, kWindowsToCatchUp * standings.rises[chain]);
    if (standings.deficits[chain] < hope) survivors[chain] = chain;
  }
  return survivors;
}

}  // namespace pushforward
