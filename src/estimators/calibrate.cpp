#include "pushforward/estimators/calibrate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "estimators/calibration_report.hpp"
#include "estimators/calibration_search.hpp"
#include "numerics/linalg.hpp"
#include "numerics/text.hpp"
#include "pushforward/numerics/error.hpp"
#include "pushforward/numerics/threads.hpp"

namespace pushforward {
namespace {

constexpr std::size_t kFewestRefits = 50;
constexpr std::size_t kMostRefits = 100'000;
constexpr std::size_t kMostStarts = 10'000;
/// Each step of the search costs the cube of these.
constexpr std::size_t kMostCalibratedCoordinates = 1000;
constexpr std::size_t kWidestRow = 1000;
/// Simulations that estimate the covariance of the features.
constexpr std::size_t kWeightingRuns = 200;
/// Small data sets are simulated several times at each point, up to about so many rows.
constexpr std::size_t kRowsForSearch = 500;
constexpr std::size_t kRowsForSlopes = 20'000;
constexpr std::size_t kRowsForDependence = 4000;
/// The ends of a wide search that are followed to the bottom, until one is as close as chance.
constexpr std::size_t kEndsPolished = 3;
constexpr double kCloseAsChance = 2;
/// A misfit may be a poor local minimum, so the search is tried this many times.
constexpr std::size_t kSearchAttempts = 2;
/// For each row, an energy distance that anyone would see.
constexpr double kClearDistance = 0.01;
constexpr double kFirstSecantStep = 0.1;
/// Before a parameter is called unidentified, slopes get this many times the simulations.
constexpr std::size_t kCloserLook = 4;
/// A bounded coordinate that takes so long a step without effect has run into its bound.
constexpr double kStepAtBound = 0.5;
/// Two standard errors, squared.
constexpr double kEquallyClose = 4;

/// Keeps the noise apart from that of a simulation with the same seed, which may be the data.
constexpr std::uint64_t kCalibrationStream = 0x63616c6962;
enum CalibrationStage : std::uint8_t {
  kProbing,
  kSlicing,
  kSharedBySearches,
  kScattering,
  kWeighting,
  kSharedBySlopes,
  kRefitting,
  kJudging
};

void check_calibration(const Experiment& experiment, const CalibrateOptions& options) {
  const auto check_range = [](std::string_view name, std::size_t value, std::size_t least,
                              std::size_t most) {
    if (value >= least && value <= most) return;
    throw InputError(fmt::format("{} must be from {} to {}, not {}", name, least, most, value));
  };
  check_range("the number of parameters", experiment.start.size(), 1, kMostCalibratedCoordinates);
  check_range("starts", options.starts, 1, kMostStarts);
  check_range("bootstrap", options.bootstrap, kFewestRefits, kMostRefits);
  check_range("window", options.window, 0, kWidestRow);
  if (!(options.level > 0 && options.level < 1)) {
    throw InputError(fmt::format("level must be between 0 and 1, not {}", options.level));
  }
  if ((1 - options.level) * (options.bootstrap + 1.0) < 2) {
    throw InputError(fmt::format("a level of {} needs a bootstrap of at least {:.0f}",
                                 options.level, std::ceil(2 / (1 - options.level))));
  }
  for (const auto& [name, array] : experiment.measured) {
    for (std::size_t i = 0; i < array.size(); ++i) {
      if (std::isinf(array[i])) {
        throw InputError(element_name(name, array.shape(), i) + " is infinite");
      }
    }
  }
}

std::vector<Panel> panels_of(const Experiment& experiment, const CalibrateOptions& options) {
  Data inputs = options.inputs;
  inputs.insert(experiment.inputs.begin(), experiment.inputs.end());
  std::vector<Panel> panels = find_panels(experiment.measured, inputs);
  if (panels.empty()) throw InputError("the measured data is empty");
  if (options.window > panels.back().length) {
    throw InputError(fmt::format("a window of {} is longer than the data", options.window));
  }
  for (Panel& panel : panels) {
    if (options.window > 0 && options.window <= panel.length) panel.window = options.window;
    if (panel.inputs.size() + panel.window * panel.channels.size() > kWidestRow) {
      throw InputError(fmt::format("{} hold more than {} numbers each; the first axis counts rows",
                                   panel.describe(), kWidestRow));
    }
  }
  return panels;
}

/// The panels, as simulations at these points show them to be. A window that the user set stays.
std::vector<Panel> probed(std::vector<Panel> panels, SimulationRuns& runs, const Matrix& points,
                          const CalibrateOptions& options, Random random) {
  const std::size_t count = std::max(
      std::clamp<std::size_t>(kRowsForDependence / panels.back().length, 4, 32), points.rows());
  Matrix pairs(2 * count, flatten(runs.experiment().measured).size());
  for (std::size_t k = 0; k < count; ++k) {
    const Matrix pair =
        runs.generate(repeated_row(points.row(k % points.rows())), random.split(k), 2);
    std::copy(pair.values().begin(), pair.values().end(), pairs.row(2 * k).begin());
  }
  for (Panel& panel : panels) {
    const std::size_t window = panel.window;
    detect_dependence(pairs, panel);
    if (options.window > 0) panel.window = window;
  }
  return panels;
}

/// A calibration with the panels settled.
class Calibrator {
 public:
  Calibrator(SimulationRuns& runs, const std::vector<Panel>& panels,
             const CalibrateOptions& options, Random random)
      : runs_(runs),
        options_(options),
        random_(random),
        rows_(standard_rows(panels)),
        features_(options.summaries
                      ? summary_features(options.summaries, runs.experiment().measured,
                                         random.split(kSlicing))
                      : energy_features(rows_, flatten(runs.experiment().measured),
                                        runs.experiment().start.size(), random.split(kSlicing))),
        discrepancy_(runs, *features_) {
    for (const StandardRows& rows : rows_) row_count_ += rows.size();
    plan_.starts = options.starts;
    plan_.pathwise = runs.experiment().pathwise && !options.summaries;
    plan_.noise = {random.split(kSharedBySearches), replicates(kRowsForSearch, 1, 8)};
    plan_.units = find_units(discrepancy_, plan_.noise, kClearDistance * row_count_);
  }

  /// The least plain distance that one wide search finds.
  LocalModel search(std::size_t attempt) {
    runs_.begin("search", 0);
    const auto ends = search_widely(discrepancy_, plan_, random_.split(kScattering).split(attempt));
    const CommonNoise noise{plan_.noise.random, 2 * plan_.noise.replicates};
    const Matrix steps = first_steps();
    LocalModel best{.point = ends[0], .distance = INFINITY, .steps = steps};
    for (std::size_t k = 0; k < std::min(kEndsPolished, ends.size()); ++k) {
      LocalModel end = descend_by_secants(discrepancy_, {}, noise, plan_.units, ends[k], steps);
      if (end.distance < best.distance) best = std::move(end);
      if (best.distance < kCloseAsChance) break;
    }
    return best;
  }

  /// Weighs the features by their covariance near `rough`, or not, descends again, and bootstraps.
  CalibratedPoint refine(const LocalModel& rough, bool weighted) {
    runs_.begin("refinement", 0.5);
    const ResidualMetric metric =
        Replication(discrepancy_, rough.point, {random_.split(kWeighting), kWeightingRuns})
            .metric(weighted);
    // Without pathwise gradients, points share less of their noise.
    const std::size_t pairs = plan_.pathwise ? replicates(kRowsForSlopes / 2, 2, 8) : 8;
    CommonNoise noise{random_.split(kSharedBySlopes), 2 * pairs};
    LocalModel model = descend(metric, noise, rough.point, rough.steps);
    CalibratedPoint fit = bootstrap(metric, model);
    if (fit.refits.ridges.rows() == 0 || fit.refits.misfit) return fit;

    // A faint slope may only have been lost in the noise.
    noise.replicates *= kCloserLook;
    model = descend(metric, noise, model.point, model.steps);
    fit = bootstrap(metric, model);
    if (const auto inside = off_the_bounds(fit.refits)) {
      const LocalModel other =
          descend_by_secants(discrepancy_, metric, noise, plan_.units, *inside, first_steps());
      if (other.distance < model.distance + kEquallyClose) {
        Batch ridges(fit.refits.ridges);
        ridges.append(Batch(repeated_row(other.point)));
        fit.refits.ridges = ridges.rows();
      }
    }
    return fit;
  }

  /// Weights are worth having only if the model is right: otherwise they favour the faintest ways
  /// in which it is wrong, and the plain distance gives the more useful estimate.
  CalibratedPoint finish(LocalModel rough) {
    for (std::size_t attempt = 1;; ++attempt) {
      CalibratedPoint fit = refine(rough, true);
      if (!fit.refits.misfit) return fit;
      LocalModel other = attempt < kSearchAttempts ? search(attempt) : rough;
      if (other.distance >= rough.distance) break;
      rough = std::move(other);
    }
    CalibratedPoint fit = refine(rough, false);
    fit.refits.misfit = true;
    fit.refits.p_value = 1 / (1.0 + options_.bootstrap);
    return fit;
  }

  Calibration report(const Simulator& simulator, const CalibratedPoint& fit) {
    runs_.begin("classifier", 0.9);
    const ClassifierFinding finding = judge_by_classifier(
        runs_, rows_, fit.refits.estimate, options_.window == 0, random_.split(kJudging));
    Calibration result = report_calibration(simulator, fit, finding, options_.level);
    result.method = method();
    result.distance = fit.distance / (options_.summaries ? 1 : row_count_);
    result.simulations = runs_.count();
    result.failures = discrepancy_.failures();
    return result;
  }

 private:
  Matrix first_steps() const {
    Matrix steps = identity_matrix(plan_.units.size());
    for (std::size_t j = 0; j < steps.rows(); ++j) steps(j, j) = kFirstSecantStep * plan_.units[j];
    return steps;
  }

  LocalModel descend(const ResidualMetric& metric, const CommonNoise& noise,
                     const std::vector<double>& point, const Matrix& steps) {
    LocalModel model = descend_by_secants(discrepancy_, metric, noise, plan_.units, point, steps);
    if (!std::isfinite(model.distance)) {
      throw Error("some simulations fail at the best parameters that were found");
    }
    return model;
  }

  CalibratedPoint bootstrap(const ResidualMetric& metric, const LocalModel& model) {
    const Replication replication(discrepancy_, model.point,
                                  {random_.split(kRefitting), options_.bootstrap});
    CalibratedPoint fit{refit(model, metric, replication),
                        squared_length(replication.mean.values())};
    fit.converged = model.converged && fit.refits.settled;
    fit.failed_share = static_cast<double>(replication.failures) / options_.bootstrap;
    return fit;
  }

  /// Where a ridge runs into a bound, as that of s² + t² does at t = 0, the other parameters on it
  /// look identified. This is the estimate with such coordinates back at their start, if it has
  /// any.
  std::optional<std::vector<double>> off_the_bounds(const Refits& refits) const {
    const Experiment& experiment = runs_.experiment();
    std::vector<double> point = refits.estimate;
    for (std::size_t k = 0; k < refits.ridges.rows(); ++k) {
      for (std::size_t j = 0; j < point.size(); ++j) {
        const double step = std::abs(refits.ridges(k, j) - refits.estimate[j]);
        if (experiment.bounded[j] && step > kStepAtBound) point[j] = experiment.start[j];
      }
    }
    if (point == refits.estimate) return {};
    return point;
  }

  std::vector<StandardRows> standard_rows(const std::vector<Panel>& panels) const {
    const std::vector<double> measured = flatten(runs_.experiment().measured);
    std::vector<StandardRows> rows;
    rows.reserve(panels.size());
    for (const Panel& panel : panels) {
      if (rows.emplace_back(panel, measured).size() == 0) {
        throw InputError("the data has no " + panel.describe() + " without a missing value");
      }
    }
    return rows;
  }

  std::size_t replicates(std::size_t rows, std::size_t least, std::size_t most) const {
    return std::clamp(rows / row_count_, least, most);
  }

  std::string method() const {
    std::vector<std::string> parts;
    parts.reserve(rows_.size());
    for (const StandardRows& rows : rows_) parts.push_back(rows.panel().describe());
    return (options_.summaries ? fmt::format("{} summaries", features_->size())
                               : "the energy distance on " + list_names(parts)) +
           (plan_.pathwise ? ", with pathwise gradients" : ", without derivatives");
  }

  SimulationRuns& runs_;
  const CalibrateOptions& options_;
  Random random_;
  std::vector<StandardRows> rows_;
  std::unique_ptr<const DataFeatures> features_;
  Discrepancy discrepancy_;
  std::size_t row_count_ = 0;
  SearchPlan plan_;
};

bool same_layout(const Panel& a, const Panel& b) {
  return a.window == b.window && a.inputs.size() == b.inputs.size();
}

Calibration calibrate_in_budget(const Simulator& simulator, const CalibrateOptions& options) {
  const Experiment& experiment = simulator.experiment();
  const Random random = Random{options.seed}.split(kCalibrationStream);
  const Random probes = random.split(kProbing);
  SimulationRuns runs(simulator, options.monitor, experiment.concurrent && !options.summaries);
  runs.begin("search", 0);
  const Matrix scattered = scatter_points(
      experiment.start, std::vector<double>(experiment.start.size(), 1), kLanes, probes.split(0));
  const std::vector<Panel> panels =
      probed(panels_of(experiment, options), runs, scattered, options, probes.split(1));

  auto calibrator = std::make_unique<Calibrator>(runs, panels, options, random);
  LocalModel rough = calibrator->search(0);
  // Dependence may show only near the data.
  const std::vector<Panel> revised =
      probed(panels, runs, repeated_row(rough.point), options, probes.split(2));
  if (!std::equal(panels.begin(), panels.end(), revised.begin(), same_layout)) {
    calibrator = std::make_unique<Calibrator>(runs, revised, options, random);
    rough = calibrator->search(0);
  }
  return calibrator->report(simulator, calibrator->finish(std::move(rough)));
}

}  // namespace

Calibration calibrate(const Simulator& simulator, const CalibrateOptions& options) {
  check_calibration(simulator.experiment(), options);
  Calibration result;
  with_threads(options.threads, [&] { result = calibrate_in_budget(simulator, options); });
  return result;
}

}  // namespace pushforward
