#pragma once

#include <vector>

#include "population/ledger.hpp"

namespace pushforward {

/// Markov chains on π_β that move through a learned density q. Each proposal is reversible for q,
/// so it is accepted with probability min{1, w(x') / w(x)}, where w = π_β / q.
class Walkers {
 public:
  Walkers(Cloud start, LearnedDensity density, double beta, double step);

  /// Its log_sources are log q.
  const Cloud& cloud() const { return cloud_; }
  double step() const { return step_; }

  struct Sweep {
    double acceptance = 0;
    /// log w of each proposal.
    std::vector<double> log_weights;
  };
  /// Proposes a fresh draw of q to each walker. This is what crosses between modes.
  Sweep jump(Ledger& ledger, Random random);
  /// Proposes a step in the reference space of a nearby component.
  Sweep walk(Ledger& ledger, Random random);
  /// The same, and then changes the step towards a good rate of acceptance.
  Sweep walk_and_tune(Ledger& ledger, Random random);

 private:
  Sweep accept_or_reject(Cloud proposals, Random random);

  Cloud cloud_;
  LearnedDensity density_;
  double beta_;
  double step_;
};

}  // namespace pushforward
