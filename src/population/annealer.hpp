#pragma once

#include <cstddef>
#include <span>

#include "population/ledger.hpp"
#include "population/pool.hpp"
#include "transport/map_mixture.hpp"

namespace pushforward {

/// Warm-up. Each stage raises β as far as the pool's weights allow, fits a mixture of maps to π_β,
/// and adds a generation of its draws to the pool. Where those are too poor, Markov chains through
/// the mixture make the generation instead.
class Annealer {
 public:
  Annealer(Ledger& ledger, Random random);

  /// Tries a proposal in place of annealing. Returns whether it fits the target well enough.
  bool start_from(const LearnedDensity& proposal);
  /// Returns whether it reached β = 1 before the evaluations ran out.
  bool anneal();
  /// Learns from a generation of the proposal's draws, and makes a new proposal.
  void learn(Cloud generation);
  /// At β = 1, takes in the mixtures of other annealers, and weighs them all against each other.
  /// Returns false if there are too many components, or too few evaluations left.
  bool merge(std::span<const MapMixture> others);

  double beta() const { return beta_; }
  const Pool& pool() const { return pool_; }
  const MapMixture& mixture() const { return mixture_; }
  const LearnedDensity& proposal() const { return proposal_; }
  std::size_t generation_size() const { return generation_size_; }
  /// `count` points of the pool, as draws of π_β.
  Cloud resampled(std::size_t count);

 private:
  void draw_from_prior();
  bool leap();
  void absorb(Cloud generation);
  void refresh_by_walking();
  void recut_circles();
  void refit();
  Random next_stream() { return random_.split(streams_++); }

  Ledger& ledger_;
  Random random_;
  std::uint64_t streams_ = 0;
  /// The effective size that the pool keeps.
  double least_ess_;
  std::size_t generation_size_;

  double beta_ = 0;
  Pool pool_;
  MapMixture mixture_;
  LearnedDensity proposal_;
  /// Of the latest generation: its effective size as a share of its size.
  double efficiency_ = 1;
  /// The highest since the last search for other components, and the stages since then.
  double explored_efficiency_ = 0;
  std::size_t unexplored_stages_ = 0;
  std::size_t poor_generations_ = 0;
  double walk_step_ = 0.5;
  std::size_t failed_leaps_ = 0;
};

}  // namespace pushforward
