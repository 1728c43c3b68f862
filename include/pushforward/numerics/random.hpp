#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "pushforward/numerics/lanes.hpp"

namespace pushforward {

/// A counter-based random stream. It is plain data: a copy replays it, and so does a checkpoint.
/// Give each chain, block or task its own split(), so that no result depends on the threads.
struct Random {
  std::uint64_t key = 0;
  std::uint64_t counter = 0;

  /// An independent stream. It depends on the key and `index`, not on the counter.
  Random split(std::uint64_t index) const;

  std::uint64_t bits();
  /// In the open interval (0, 1).
  double uniform();
  double normal();
  /// Gamma with rate 1.
  double gamma(double shape);
  /// Uniform on 0, ..., count - 1.
  std::size_t below(std::size_t count);

  /// Vectorised draws.
  void fill_uniform(std::span<Lanes> values);
  void fill_normal(std::span<Lanes> values);
};

}  // namespace pushforward
