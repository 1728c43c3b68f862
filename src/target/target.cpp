#include "pushforward/target/target.hpp"

#include <fmt/core.h>

#include "numerics/text.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

constexpr const char* kNoPrior = "this target has no prior to draw from or to evaluate";

}  // namespace

void Evaluator::log_prior(const Batch& /*points*/, std::span<double> /*values*/) {
  throw InputError(kNoPrior);
}

void Evaluator::draw_prior(Random /*random*/, Batch& /*points*/) { throw InputError(kNoPrior); }

std::string Target::describe_coordinate(std::size_t coordinate) const {
  return fmt::format("coordinate {}", coordinate + 1);
}

std::string Target::explain_failure(std::span<const double> point) const {
  std::vector<std::string> values;
  for (const double value : point) values.push_back(fmt::format("{}", value));
  return "the density is zero or undefined at the coordinates " + list_names(values);
}

std::vector<double> Target::fit_centring(const Batch& /*draws*/) const { return {}; }

Recentred Target::recentre(std::span<const double> /*centring*/, const Batch& /*points*/) const {
  throw Error("this target has no centring to change");
}

}  // namespace pushforward
