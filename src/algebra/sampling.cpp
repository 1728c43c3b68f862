// Draws from a measure, and expectations.
#include <algorithm>
#include <cmath>
#include <numeric>

#include "algebra/narration.hpp"
#include "algebra/unweighted.hpp"
#include "pushforward/mcmc/sample.hpp"
#include "pushforward/model/posterior.hpp"

namespace pushforward {
namespace {

/// A shorter run could not tell whether it has converged.
constexpr double kLeastEss = 1000;

bool is_result(const std::string& name) { return name.starts_with(kResult.name); }

/// "the value.0" becomes "value.0".
std::string public_name(const std::string& name) {
  return "value" + name.substr(kResult.name.size());
}

Draws simulate_result(Story story, const SimulateOptions& options) {
  for (Quantity& quantity : story.quantities) {
    quantity.hidden = !is_result(quantity.name);
    if (quantity.hidden) continue;
    quantity.name = public_name(quantity.name);
    quantity.listed = true;  // So that it is reported even if it is constant.
  }
  return simulate(story, options);
}

Fit sample_posterior(const Story& story, const Value& value, const SimulateOptions& options) {
  const auto target = posterior(story);
  const std::vector<Variable>& reported = target->structure().variables;
  for (const auto& leaf : value.leaves(kResult.name)) {
    const auto is_leaf = [&](const Variable& variable) { return variable.name == leaf.first; };
    if (std::any_of(reported.begin(), reported.end(), is_leaf)) continue;
    throw InputError(leaf.first +
                     " of this conditioned measure is fixed by the observations, or too large to "
                     "keep; sample it as a model to get its named variables");
  }
  Fit fit = sample(target, {.seed = options.seed,
                            .threads = options.threads,
                            .ess = std::max(kLeastEss, static_cast<double>(options.draws)),
                            .monitor = options.monitor});
  if (fit.verdict.trusted) return fit;
  std::string message = "the run on this conditioned measure cannot be trusted.";
  for (const std::string& advice : fit.verdict.advice) message += " " + advice;
  throw Error(message);
}

Draws resample_result(const Fit& fit, const SimulateOptions& options) {
  std::vector<Variable> variables;
  std::vector<std::size_t> columns;
  for (Variable variable : fit.draws.variables()) {
    if (!is_result(variable.name)) continue;
    for (std::size_t i = 0; i < element_count(variable.shape); ++i) {
      columns.push_back(fit.draws.first_column(variable.name) + i);
    }
    variable.name = public_name(variable.name);
    variables.push_back(std::move(variable));
  }
  const std::size_t total = fit.draws.chains() * fit.draws.length();
  const auto chosen =
      unweighted_draws(fit.weights.empty() ? std::vector<double>(total, 1) : fit.weights,
                       options.draws, options.seed);
  Draws draws(std::move(variables), 1, chosen.size());
  for (std::size_t c = 0; c < columns.size(); ++c) {
    const auto from = fit.draws.column(columns[c]);
    std::transform(chosen.begin(), chosen.end(), draws.column(c).begin(),
                   [&](std::size_t draw) { return from[draw]; });
  }
  return draws;
}

struct MeanAndError {
  double mean;
  double error;
};

MeanAndError of_independent(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {mean, std::sqrt(squares / (count - 1) / count)};
}

Estimate estimate(const Shape& shape, const std::function<MeanAndError(std::size_t)>& of_element) {
  std::vector<double> means;
  std::vector<double> errors;
  for (std::size_t i = 0; i < element_count(shape); ++i) {
    const auto [mean, error] = of_element(i);
    means.push_back(mean);
    errors.push_back(error);
  }
  return {Array(shape, std::move(means)), Array(shape, std::move(errors))};
}

}  // namespace

Draws Measure::sample(const SimulateOptions& options) const {
  auto [story, value, conditioned] = Narration::run(*this, kResult);
  if (!conditioned) return simulate_result(std::move(story), options);
  return resample_result(sample_posterior(story, value, options), options);
}

Estimate Measure::expect(Map map, const SimulateOptions& options) const {
  if (options.draws < 2) throw InputError("an expectation needs at least 2 draws");
  auto [story, value, conditioned] = Narration::run(this->map(std::move(map)), kResult);
  const Shape shape = value.tensor().shape();
  if (!conditioned) {
    const Draws draws = simulate_result(std::move(story), options);
    return estimate(shape, [&](std::size_t i) { return of_independent(draws.column(i)); });
  }
  const Fit fit = sample_posterior(story, value, options);
  const std::size_t first = fit.draws.first_column(kResult.name);
  return estimate(shape, [&](std::size_t i) {
    const SummaryRow& row = fit.summary[first + i];
    return MeanAndError{row.mean, row.state == SummaryRow::State::kConstant ? 0 : row.mcse_mean};
  });
}

}  // namespace pushforward
