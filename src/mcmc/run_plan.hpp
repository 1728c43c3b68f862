#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "pushforward/mcmc/sample.hpp"

namespace pushforward {

/// Asked during long work. False means stop.
using Proceed = std::function<bool()>;

/// What a run's seed is split into.
enum class Stream : std::uint8_t { kStart, kWarmup, kSampling, kReport, kAdaptation };

/// The variables of `structure` that are named in `keep`, or all if that is empty. Throws
/// InputError for an unknown name.
std::vector<Variable> kept_variables(const Structure& structure, std::span<const std::string> keep);

/// A run's options, checked, with their defaults filled in.
struct RunPlan {
  /// Throws InputError, naming the option at fault.
  RunPlan(std::shared_ptr<const Target> given_target, const SampleOptions& given_options);

  const Structure& structure() const { return target->structure(); }
  Random random(Stream stream) const {
    return Random{options.seed}.split(static_cast<std::uint64_t>(stream));
  }
  /// The target under a centring. An empty one leaves it as it is.
  std::shared_ptr<const Target> centred(std::span<const double> centring) const;
  /// Of all that a resumed run must share with the one that was stopped.
  std::uint64_t fingerprint() const;

  std::shared_ptr<const Target> target;
  const SampleOptions& options;
  /// It is kAuto only with gradients, where warm-up then picks kHamiltonian or kNuts.
  Method method;
  bool uses_gradients;
  bool learns_map;
  /// Warm-up fills its blocks, since every chain teaches the map.
  std::size_t warmup_chains;
  double ess;
  std::size_t max_evaluations;
  /// Roughly the multiplications that one evaluation is worth.
  double evaluation_work;
  /// Roughly the evaluations that reporting, storing and summarising one draw is worth.
  double draw_cost;
};

}  // namespace pushforward
