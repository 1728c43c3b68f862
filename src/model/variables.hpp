#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "model/plan.hpp"
#include "pushforward/target/draws.hpp"

namespace pushforward {

/// A posterior leaves out a derived variable with more elements than this, and of such an observed
/// one it keeps only the missing elements. Thousands of draws of it would outweigh everything else.
inline constexpr std::size_t kLargestReported = 10'000;

/// What the parts of one quantity have in common.
struct Makeup {
  /// The elements under each Treatment.
  std::size_t given = 0;
  std::size_t solved = 0;
  std::size_t sampled = 0;
  std::size_t summed = 0;
  std::size_t drawn = 0;
  /// The elements with each of these supports.
  std::size_t discrete = 0;
  std::size_t circular = 0;
  std::size_t correlation = 0;
};
std::vector<Makeup> makeups(const StoryPlan& plan);

Variable variable_of(const Quantity& quantity, const Makeup& makeup);

/// The elements of an observed quantity that the data lacks.
Positions missing_positions(const Quantity& quantity);

/// A variable of the posterior.
struct Reported {
  Variable variable;
  std::size_t quantity = 0;
  /// The elements that it holds; empty for all of them.
  Positions positions;
};
std::vector<Reported> reported_variables(const StoryPlan& plan);

/// What a user should know about a posterior's plan: missing data, and the treatment of discrete
/// variables.
std::vector<std::string> notes_on(const StoryPlan& plan);

}  // namespace pushforward
