#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "pushforward/density/classifier.hpp"
#include "pushforward/density/domain.hpp"
#include "pushforward/density/start.hpp"

namespace pushforward {

/// Z = E_{Q_0}[weight], estimated from draws that served nothing else.
struct Normaliser {
  double log_value = 0;
  /// The standard error of log_value, which every log density shares.
  double error = 0;
  /// A log weight above which lies no mass to speak of. It is infinite if the weights were
  /// degenerate, and Z came from annealing.
  double log_ceiling = 0;

  bool annealed() const { return log_ceiling == HUGE_VAL; }
};

/// Q_t = exp(Σ α_s c_s) Q_0 / Z, within the domain's bounds.
struct Boosted {
  struct Term {
    double step;
    ClassifierPointer classifier;
  };

  Domain domain;
  StartPointer start;
  std::vector<Term> terms;
  Normaliser normaliser;

  /// Σ α_s c_s, or -inf outside the bounds.
  std::vector<double> log_weights(const Batch& points) const;
  std::vector<double> log_density(const Batch& points) const;
  /// Independent draws, none of which is a copy of another.
  Batch draw(std::size_t count, Random random) const;

  Archive save() const;
  /// Checks what it reads, and throws InputError.
  static Boosted load(const Archive& archive);
};

enum class StepRule : std::uint8_t {
  kLineSearch,  ///< The α with the best held-out likelihood.
  kTheory,      ///< α = min{1, ln((1 + μ_Q) / (1 - μ_Q)) / (2 c*)}.
  kFixed,
};

struct BoostOptions {
  Learner learner = tree_learner();
  StepRule step_rule = StepRule::kLineSearch;
  /// α under StepRule::kFixed.
  double fixed_step = 0.5;
  std::size_t max_rounds = 10;
  /// Stop at the first round whose held-out gain is slight or may be luck, and leave it out.
  bool stop_early = true;
  /// The line search stops short of a density whose weights on Q_0 have a smaller ESS than this
  /// share of their number. That keeps its draws cheap. Density::fit sets it for the default start.
  double least_efficiency = 0;
};

/// How round t went, on held-out rows of P and fresh draws of Q_(t-1).
struct Round {
  /// Of the sign of c_t, with both classes counting equally. It tends to 0.5.
  double accuracy = 0;
  /// μ_P = E_P[c_t] / c* and μ_Q = E_Q[-c_t] / c*, where c* = max |c_t|.
  double data_edge = 0;
  double model_edge = 0;
  double step = 0;
  /// E_P[log Q_t], what the round added to it, and the standard error of that.
  double log_likelihood = 0;
  double gain = 0;
  double gain_error = 0;
  /// The effective size of the weighted draws of Q_t that judged the round.
  double ess = 0;
  bool kept = true;
};

/// A round's numbers, by the names under which they are stored and shown.
inline constexpr std::array<std::pair<const char*, double Round::*>, 8> kRoundFields{{
    {"accuracy", &Round::accuracy},
    {"data_edge", &Round::data_edge},
    {"model_edge", &Round::model_edge},
    {"step", &Round::step},
    {"log_likelihood", &Round::log_likelihood},
    {"gain", &Round::gain},
    {"gain_error", &Round::gain_error},
    {"ess", &Round::ess},
}};

struct BoostResult {
  Boosted density;
  /// E_P[log Q_0] on the held-out rows.
  double start_log_likelihood = 0;
  std::vector<Round> rounds;
};

/// Boosted density estimation (Cranko and Nock, arXiv 1803.08178). The examples lie in the domain,
/// at the centres of their cells. `keep_going` may be empty.
BoostResult boost_density(Domain domain, StartPointer start, const Examples& train,
                          const Examples& held_out, const BoostOptions& options, Random random,
                          const KeepGoing& keep_going = {});

}  // namespace pushforward
