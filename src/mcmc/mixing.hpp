#pragma once

#include <cstddef>
#include <vector>

#include "pushforward/mcmc/chains.hpp"

namespace pushforward {

/// How well chains moved in a window of warm-up. It works on far fewer draws than R-hat and the ESS
/// need. Each figure is the worst over the coordinates.
struct WindowMixing {
  /// The share of a variance, of the log density too, that lies between the halves of chains: 1 if
  /// they stay apart.
  double disagreement = 0;
  std::size_t most_disputed_coordinate = 0;
  /// The correlation of successive draws, less what the worst of so many owes to chance.
  double autocorrelation = -1;
  /// The same about each chain's own mean.
  double own_autocorrelation = -1;
  /// Draws per independent one.
  double autocorrelation_time = 1;
  /// Each coordinate's standard deviation.
  std::vector<double> spreads;
};

/// Needs at least four rows.
WindowMixing measure_mixing(const Trace& window);

/// Which chains of a window are far below the others, by the mass of the places that they are in.
struct Standings {
  /// For each chain: itself, or if it lags, a chain that does not.
  std::vector<std::size_t> leaders;
  std::size_t best = 0;
  std::size_t leader_count = 0;
  /// For each chain, by how many nats it lags, and how many it gained across the window.
  std::vector<double> deficits;
  std::vector<double> rises;
};

/// A chain may lie `slack` nats lower than usual before it lags.
Standings rank_chains(const Trace& window, double slack);

/// For each chain: itself, or its leader if it lags by more than `tolerance`, and would not catch
/// up in a few more windows.
std::vector<std::size_t> choose_survivors(const Standings& standings, double tolerance);

}  // namespace pushforward
