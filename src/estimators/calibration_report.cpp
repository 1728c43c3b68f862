#include "estimators/calibration_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "numerics/text.hpp"

namespace pushforward {
namespace {

/// A parameter is unidentified if a ridge moves it by more than this many standard errors.
constexpr double kRidgeErrors = 1.5;
/// Leaving out a larger share of failed simulations may bias the estimate.
constexpr double kMostFailedShare = 0.02;

/// The values at both ends of the coordinates.
Batch parameter_ranges(const Simulator& simulator) {
  Batch ends(2, simulator.experiment().start.size());
  for (std::size_t j = 0; j < ends.dimension(); ++j) {
    ends(0, j) = -INFINITY;
    ends(1, j) = INFINITY;
  }
  return simulator.values(ends);
}

void mark_unidentified(const Simulator& simulator, const Matrix& ridges,
                       std::vector<CalibratedValue>& summary) {
  const Batch moved = simulator.values(Batch(ridges));
  std::vector<double> shifts(summary.size());
  for (std::size_t k = 0; k < moved.size(); ++k) {
    for (std::size_t j = 0; j < summary.size(); ++j) {
      const double shift = std::abs(moved(k, j) - summary[j].estimate);
      shifts[j] = shift > 0 ? shift / summary[j].standard_error : 0;
    }
    // Each ridge names at least the parameter that it moves most.
    const double limit = std::min(kRidgeErrors, *std::max_element(shifts.begin(), shifts.end()));
    for (std::size_t j = 0; j < summary.size(); ++j) {
      if (shifts[j] >= limit) summary[j].identified = false;
    }
  }
  const Batch ranges = parameter_ranges(simulator);
  for (std::size_t j = 0; j < summary.size(); ++j) {
    if (summary[j].identified) continue;
    const auto [lower, upper] = std::minmax({ranges(0, j), ranges(1, j)});
    summary[j].standard_error = INFINITY;
    summary[j].lower = lower < upper ? lower : -INFINITY;
    summary[j].upper = lower < upper ? upper : INFINITY;
  }
}

Verdict verdict_on(const CalibratedPoint& fit, const ClassifierFinding& finding,
                   const std::vector<CalibratedValue>& summary) {
  Verdict verdict;
  if (finding.tells_apart) {
    verdict.advice.push_back(
        fmt::format("A classifier tells generated from measured data {:.0f}% of the time. {}",
                    100 * finding.accuracy,
                    finding.by_order ? "Neighbouring rows are alike in the data but not in the "
                                       "model. If their order means nothing, set the window to 1."
                                     : "Change the model."));
  }
  if (fit.refits.misfit) {
    verdict.advice.emplace_back(
        "The data lies much farther from the fit than any simulation does, so the intervals do not "
        "hold. Change the model, or give more starts or first guesses.");
  } else if (!fit.converged) {
    verdict.advice.emplace_back(
        "The search did not settle. Bound the parameters, or give first guesses.");
  }
  if (fit.failed_share > kMostFailedShare) {
    verdict.advice.push_back(fmt::format(
        "{:.0f}% of the simulations at the estimate failed, and leaving them out may bias it.",
        100 * fit.failed_share));
  }
  verdict.trusted = verdict.advice.empty();

  std::vector<std::string> unidentified;
  for (const CalibratedValue& value : summary) {
    if (!value.identified) unidentified.push_back(value.name);
  }
  if (!unidentified.empty()) {
    verdict.advice.push_back("The data cannot identify " + list_names(unidentified) +
                             ": quite different values fit as well, or the best is on a bound.");
  }
  return verdict;
}

}  // namespace

Array Calibration::operator[](std::string_view name) const {
  const Shape& shape = bootstrap.variable(name).shape;
  const std::size_t first = bootstrap.first_column(name);
  std::vector<double> values(element_count(shape));
  for (std::size_t i = 0; i < values.size(); ++i) values[i] = summary[first + i].estimate;
  return {shape, std::move(values)};
}

Calibration report_calibration(const Simulator& simulator, const CalibratedPoint& fit,
                               const ClassifierFinding& finding, double level) {
  const Batch estimate = simulator.values(Batch(repeated_row(fit.refits.estimate)));
  const Batch draws = simulator.values(Batch(fit.refits.points));
  Calibration result{.bootstrap = Draws(simulator.experiment().parameters, 1, draws.size()),
                     .p_value = fit.refits.p_value,
                     .accuracy = finding.accuracy};
  // Of n draws, the kth smallest has on average k / (n + 1) of the distribution below it.
  const auto count = static_cast<double>(draws.size());
  const double tail = std::max(((count + 1) * (1 - level) / 2 - 1) / (count - 1), 0.0);
  const std::vector<std::string> names = result.bootstrap.column_names();
  for (std::size_t j = 0; j < names.size(); ++j) {
    double squares = 0;
    for (std::size_t i = 0; i < draws.size(); ++i) {
      result.bootstrap.column(j)[i] = draws(i, j);
      squares += std::pow(draws(i, j) - estimate(0, j), 2);
    }
    const std::vector<double> sorted = sorted_column(draws, j);
    result.summary.push_back({names[j], estimate(0, j), std::sqrt(squares / (count - 1)),
                              quantile_of_sorted(sorted, tail),
                              quantile_of_sorted(sorted, 1 - tail)});
  }
  mark_unidentified(simulator, fit.refits.ridges, result.summary);
  result.verdict = verdict_on(fit, finding, result.summary);
  return result;
}

}  // namespace pushforward
