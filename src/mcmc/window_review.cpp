#include "mcmc/window_review.hpp"

#include <algorithm>

namespace pushforward {
namespace {

constexpr double kSettledDisagreement = 0.45;
// Fewer leaders than this share of the chains cannot show that they have settled.
constexpr double kLeastShareOfLeaders = 0.25;

// Separate modes: chains that forget their past so many times in a window, yet disagree this much.
constexpr double kOwnTimesInWindow = 6;
constexpr double kApartDisagreement = 0.6;
constexpr std::size_t kRowsToShowModes = 16;

// For so many windows a chain may still be near a mode, d/2 nats above one that has spread out.
constexpr std::size_t kWindowsToSpread = 3;
// For so many it may be on its way to a better place, and is dropped only if it lags hopelessly.
constexpr std::size_t kWindowsOfGrace = 6;
constexpr double kHopelessDeficit = 100;
constexpr double kHopelessDeficitPerDimension = 3;
// No chain in equilibrium gains this many nats in a window, plus one per dimension.
constexpr double kFastRise = 50;

Trace with_chains_replaced(const Trace& window, std::span<const std::size_t> replacements) {
  std::vector<std::size_t> indices;
  for (std::size_t row = 0; row < window.rows(); ++row) {
    for (const std::size_t chain : replacements) indices.push_back(row * window.width + chain);
  }
  return window.select(indices);
}

// Without gradients a map can be far too narrow in one direction, and confine the chains to a slab
// in which every coordinate mixes well. Only the reference space shows them creeping across it.
bool mixes_in_reference_space(const TransportMap& map, Trace window) {
  map_forward(map, window.points);
  return measure_mixing(window).disagreement < kSettledDisagreement;
}

bool stay_apart(const WindowMixing& mixing, std::size_t rows) {
  const double own_time = (1 + mixing.own_autocorrelation) / (1 - mixing.own_autocorrelation);
  return rows >= kRowsToShowModes && mixing.disagreement > kApartDisagreement &&
         own_time * kOwnTimesInWindow < static_cast<double>(rows);
}

}  // namespace

WindowReview review_window(const Trace& window, const TransportMap& map,
                           std::size_t earlier_windows) {
  const auto dimension = static_cast<double>(map.dimension());
  const Standings standings =
      rank_chains(window, earlier_windows < kWindowsToSpread ? dimension : 0);
  WindowReview review;
  if (standings.leader_count < window.width) {
    review.leaders = with_chains_replaced(window, standings.leaders);
  }
  const Trace& draws = review.any_lag() ? review.leaders : window;
  review.mixing = measure_mixing(draws);

  const bool leaders_settled = standings.leader_count >= kLeastShareOfLeaders * window.width &&
                               review.mixing.disagreement < kSettledDisagreement &&
                               (draws.gradients.size() > 0 || mixes_in_reference_space(map, draws));
  const bool early = !leaders_settled && earlier_windows < kWindowsOfGrace;
  const double hopeless = kHopelessDeficit + kHopelessDeficitPerDimension * dimension;
  review.survivors = choose_survivors(standings, early ? hopeless : 0);
  review.settled = leaders_settled && !review.any_lag();
  review.rising = standings.rises[standings.best] > kFastRise + dimension;
  review.apart = !review.any_lag() && stay_apart(review.mixing, window.rows());
  return review;
}

}  // namespace pushforward
