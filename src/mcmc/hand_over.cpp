#include "mcmc/hand_over.hpp"

#include <algorithm>
#include <cmath>

#include "mcmc/population_fit.hpp"
#include "pushforward/transport/learned_density.hpp"

namespace pushforward {
namespace {

// In nats, plus the root of the dimension: how far a proposal may underrate a place that it covers.
constexpr double kWorstCoveredRatio = 8;

// The ratio of the target to a proposal that fits is about the evidence everywhere.
bool covers_every_chain(const Fit& fit, const Chains& chains) {
  Recentred at{chains.target(), chains.points()};
  if (!fit.centring.empty()) at = at.target->recentre(fit.centring, at.points);
  std::vector<double> log_ratios(at.points.size());
  at.target->evaluator()->log_density(at.points, log_ratios, nullptr);
  const std::vector<double> log_proposal = fit.mixture->log_density(at.points);
  for (std::size_t i = 0; i < log_ratios.size(); ++i) log_ratios[i] -= log_proposal[i];
  const auto [least, most] = std::minmax_element(log_ratios.begin(), log_ratios.end());
  return *most - fit.log_evidence.value_or(*least) <
         kWorstCoveredRatio + std::sqrt(at.points.dimension());
}

}  // namespace

bool may_hand_over(const RunPlan& plan) {
  const Method asked = plan.options.method;
  return (asked == Method::kAuto || asked == Method::kTransport) &&
         population_can_serve(plan.structure(), plan.options);
}

Fit weigh_modes(const RunPlan& plan, const Chains& chains, std::size_t spent) {
  SampleOptions options = plan.options;
  options.ess = plan.ess;
  spent += chains.size();
  if (options.max_evaluations) *options.max_evaluations -= spent;
  if (!options.checkpoint.empty()) options.checkpoint += ".population";
  Fit fit = sample_by_population(plan.target, options);
  fit.evaluations += spent;
  fit.choice += ", since Markov chains settled in separate modes";
  if (!fit.interrupted && fit.mixture && !covers_every_chain(fit, chains)) {
    fit.verdict.trusted = false;
    fit.verdict.advice.emplace_back(
        "The posterior has separate modes, and these draws lack one that a Markov chain found. If "
        "the modes only swap labels, order the components; otherwise sample each mode under a "
        "prior that excludes the others.");
  }
  return fit;
}

}  // namespace pushforward
