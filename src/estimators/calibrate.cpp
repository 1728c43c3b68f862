#include "pushforward/estimators/calibrate.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "estimators/calibrator.hpp"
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
/// Short data sets are simulated until dependence has about so many rows to show in.
constexpr std::size_t kRowsForDependence = 4000;
/// Keeps the noise apart from that of a simulation with the same seed, which may be the data.
constexpr std::uint64_t kCalibrationStream = 0x63616c6962;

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

bool same_layout(const Panel& a, const Panel& b) {
  return a.window == b.window && a.inputs.size() == b.inputs.size();
}

Calibration calibrate_in_budget(const Simulator& simulator, const CalibrateOptions& options) {
  const Experiment& experiment = simulator.experiment();
  const Random probes = Random{options.seed}.split(kCalibrationStream).split(0);
  const Random random = Random{options.seed}.split(kCalibrationStream).split(1);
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
