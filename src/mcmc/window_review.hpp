#pragma once

#include <cstddef>
#include <vector>

#include "mcmc/mixing.hpp"

namespace pushforward {

/// What a window of warm-up says about its chains.
struct WindowReview {
  /// The window with leaders in place of the chains that lag, or empty if none does.
  Trace leaders;
  /// Of the leaders.
  WindowMixing mixing;
  /// For each chain, the one whose position it continues from: itself, unless it is dropped.
  std::vector<std::size_t> survivors;

  /// No chain lags, and each spans several autocorrelation times.
  bool settled = false;
  /// The best chain is far below the mass, and rising fast.
  bool rising = false;
  /// Each chain mixes well by itself, but they disagree, as in separate modes.
  bool apart = false;

  bool any_lag() const { return leaders.rows() > 0; }
};

/// `map` is the one that the chains ran through. They had `earlier_windows` before this one.
WindowReview review_window(const Trace& window, const TransportMap& map,
                           std::size_t earlier_windows);

}  // namespace pushforward
