#pragma once

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "mcmc/block.hpp"

namespace pushforward {

/// A target as seen through a map: the density of r = T(x). Use one per thread.
class ReferenceDensity {
 public:
  ReferenceDensity(const Target& target, MapPointer map, bool with_gradient);

  /// Completes the proposal of each block from its position, in one call of the target. NaN is
  /// counted in the block's tally, and becomes zero density. Lanes that are not asking are neither
  /// counted nor shown to a black box.
  void evaluate(std::span<ChainBlock> blocks);

  /// Turns a block of recorded positions, and of gradients unless that is empty, into the target's.
  void to_target(std::span<Lanes> position, std::span<Lanes> gradient);

  /// Coordinates that the Hamiltonian kernels must not move. Their gradient is given as zero.
  std::span<const std::size_t> discrete() const { return structure_->discrete; }

  /// Called before each evaluation, if set. It may throw to abandon the work.
  std::function<void()> before_evaluation;

 private:
  void finish(ChainBlock& block, std::size_t slot);
  std::span<Lanes> scratch(std::size_t slot);

  const Structure* structure_;
  std::unique_ptr<Evaluator> evaluator_;
  MapPointer map_;
  std::size_t scratch_size_;
  bool with_gradient_;
  Batch points_;
  Batch gradients_;
  std::vector<double> values_;
  std::vector<Lanes> scratch_;
};

}  // namespace pushforward
