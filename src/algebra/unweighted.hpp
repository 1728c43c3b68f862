#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "population/cloud.hpp"
#include "pushforward/numerics/random.hpp"

namespace pushforward {

/// `count` indices in random order, each as often as its weight says, to within one.
inline std::vector<std::size_t> unweighted_draws(std::span<const double> weights, std::size_t count,
                                                 std::uint64_t seed) {
  Random random{seed};
  std::vector<std::size_t> chosen = resample(weights, count, random.uniform());
  for (std::size_t i = count; i > 1; --i) std::swap(chosen[i - 1], chosen[random.below(i)]);
  return chosen;
}

}  // namespace pushforward
