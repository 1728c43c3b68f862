#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pushforward/diagnostics/summary.hpp"
#include "pushforward/numerics/progress.hpp"
#include "pushforward/target/landscape.hpp"

namespace pushforward {

struct OptimizeOptions {
  Criterion objective = Criterion::kMap;
  /// Of a model's likelihood: what to estimate, beside every `param`. The other unknowns are
  /// integrated out. If it is empty, the model's structure decides.
  std::vector<std::string> parameters;
  /// By default 16, or 4 for a black box, without gradients, or with latents to integrate out.
  std::optional<std::size_t> starts;
  /// How many draws to make from the normal approximation at the optimum.
  std::size_t draws = 0;
  /// A cap on evaluations of the density in the search.
  std::optional<std::size_t> max_evaluations;
  std::uint64_t seed = 0;
  std::size_t threads = 0;
  Monitor monitor;
};

/// Why the search stopped. Only kConverged is trusted.
enum class Outcome : std::uint8_t {
  kConverged,   ///< At a smooth maximum inside the support.
  kBoundary,    ///< At the edge of the support, or at infinity.
  kFlat,        ///< Other values are as good.
  kRough,       ///< At a kink or a step, where there is no curvature.
  kLocal,       ///< At a local maximum of an objective that is unbounded elsewhere.
  kUnbounded,   ///< On a spike that has no top, such as the neck of a funnel.
  kUnfinished,  ///< Still climbing, out of evaluations, or stopped by the monitor.
};
inline constexpr std::array<std::string_view, 7> kOutcomeNames{
    "converged", "boundary", "flat", "rough", "local", "unbounded", "unfinished"};

struct Optimum {
  /// A variable's estimate and standard errors, in its own shape.
  Array operator[](std::string_view name) const;
  Array standard_error(std::string_view name) const;

  /// Each holds one draw. An error is NaN where the curvature does not give one.
  Draws estimates;
  Draws standard_errors;
  /// One chain of Laplace draws. It is empty unless the optimum is a smooth maximum.
  Draws draws;

  /// The objective in words, and its value at the estimates.
  std::string objective;
  double value = 0;
  std::string method;
  Outcome outcome = Outcome::kUnfinished;
  Verdict verdict;
  std::vector<std::string> notes;

  std::size_t starts = 0;
  /// How many of the starts led to this value.
  std::size_t agreeing_starts = 0;
  std::size_t evaluations = 0;
  /// Evaluations that gave NaN.
  std::size_t failures = 0;
};

/// Maximises from several starts. The landscape fixes the objective, so the options `objective`
/// and `parameters` are not read. Throws Error if it finds no point with a finite value.
Optimum optimize(const Landscape& landscape, const OptimizeOptions& options = {});

/// Of a black box.
Optimum optimize(const std::shared_ptr<const Target>& target, const OptimizeOptions& options = {});

}  // namespace pushforward
