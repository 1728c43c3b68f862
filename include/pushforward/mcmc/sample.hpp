#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "pushforward/diagnostics/summary.hpp"
#include "pushforward/numerics/progress.hpp"
#include "pushforward/target/target.hpp"
#include "pushforward/transport/map.hpp"

namespace pushforward {

enum class Method { kAuto, kNuts, kTransport, kMetropolis, kImportance };

struct SampleOptions {
  Method method = Method::kAuto;
  std::uint64_t seed = 0;
  /// 0 is every core. It never changes the result.
  std::size_t threads = 0;
  std::size_t chains = 2 * kLanes;
  /// Run until every variable has this bulk ESS, and R-hat agrees.
  double ess = 2000;
  /// Fixed lengths per chain, in place of the stopping rules.
  std::optional<std::size_t> warmup;
  std::optional<std::size_t> draws;
  /// A cap on density evaluations, warm-up included.
  std::optional<std::size_t> max_evaluations;
  /// Keep refitting the map, every so many draws per chain, with diminishing adaptation.
  std::optional<std::size_t> adapt_every;
  /// A file that the run keeps its state in, and resumes from if it exists.
  std::string checkpoint;
  Monitor monitor;
};

struct Fit {
  Draws draws;
  /// Per draw, under ArviZ's names: lp, and where they apply acceptance_rate, step_size,
  /// tree_depth, n_steps, diverging and energy.
  Draws statistics;
  /// Empty, or one per draw, chain after chain, summing to 1.
  std::vector<double> weights;
  std::vector<SummaryRow> summary;
  Verdict verdict;

  /// The method that ran, and in words what was chosen and why.
  Method method = Method::kAuto;
  std::string choice;
  std::vector<std::string> notes;
  MapPointer map;
  std::uint64_t seed = 0;
  std::size_t warmup = 0;
  /// Every density evaluation, warm-up included.
  std::size_t evaluations = 0;
  std::size_t divergences = 0;
  std::optional<double> log_evidence;
  std::optional<double> log_evidence_error;
  bool interrupted = false;
  double seconds = 0;

  Array operator[](std::string_view name) const { return draws[name]; }
};

/// Draws from a target. Throws InputError for bad options, and Error if no start can be found.
Fit sample(std::shared_ptr<const Target> target, const SampleOptions& options = {});

}  // namespace pushforward
