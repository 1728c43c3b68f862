#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "pushforward/numerics/batch.hpp"
#include "pushforward/numerics/random.hpp"

namespace pushforward {

/// Independently scrambled copies of the Sobol sequence, dealt out in turn: point i belongs to copy
/// i % kCopies. Each point is uniform on the open unit cube, each copy covers it evenly, and the
/// spread between the copies is an honest error.
class ScrambledSobol {
 public:
  static constexpr std::size_t kCopies = 16;

  /// The dimension is at most 3,667.
  ScrambledSobol(std::size_t dimension, Random random);

  Batch next(std::size_t count);

 private:
  std::size_t dimension_;
  std::size_t dealt_ = 0;
  /// For each copy, one for each coordinate.
  std::vector<std::uint64_t> keys_;
};

}  // namespace pushforward
