#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "population/cloud.hpp"
#include "population/journal.hpp"
#include "pushforward/population/population.hpp"

namespace pushforward {

/// The one way to the target. It counts evaluations and failures, keeps the checkpoint, and
/// reports progress.
class Ledger {
 public:
  Ledger(std::shared_ptr<const Target> target, const PopulationOptions& options);

  const Target& target() const { return *target_; }
  std::size_t dimension() const { return target_->structure().dimension; }
  /// The same posterior in other coordinates.
  void change_target(std::shared_ptr<const Target> target);

  std::size_t used() const { return used_; }
  std::size_t remaining() const { return cap_ - used_; }

  /// Leaves log_sources empty. Throws Interrupted if the monitor says to stop.
  Cloud evaluate(Batch points);
  /// What the monitor hears from now on.
  void set_progress(std::string_view stage, double fraction, std::string detail);

  /// A target with no prior is annealed from a normal of this standard deviation. Its centre is
  /// the origin, except during a local search.
  double stand_in_scale = 1;
  std::vector<double> local_centre;
  bool prior_is_centred_normal() const;
  Cloud evaluate_prior_draws(std::size_t count, Random random);

  /// The kept variables at points that stand chain after chain.
  Draws report(const Batch& points, Random random);
  std::size_t failures() const { return failures_; }
  /// A note on the evaluations that gave NaN, or "".
  std::string failure_note() const;
  void save() { journal_.flush(); }

 private:
  using Method = void (*)(Evaluator&, const Batch&, std::span<double>);
  std::vector<double> call(Method method, const Batch& points);
  std::vector<double> log_priors(const Batch& points);
  double stand_in_mean(std::size_t j) const { return local_centre.empty() ? 0 : local_centre[j]; }

  std::shared_ptr<const Target> target_;
  std::vector<std::unique_ptr<Evaluator>> evaluators_;
  Journal journal_;
  const PopulationOptions& options_;
  std::string_view stage_ = "warm-up";
  double fraction_ = 0;
  std::string detail_;
  std::size_t cap_;
  std::size_t used_ = 0;
  std::size_t failures_ = 0;
  std::string first_failure_;
};

}  // namespace pushforward
