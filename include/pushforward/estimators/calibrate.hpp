#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "pushforward/diagnostics/summary.hpp"
#include "pushforward/numerics/progress.hpp"
#include "pushforward/target/simulator.hpp"

namespace pushforward {

/// Statistics of the measured arrays, or of one simulation of them: equally many each time.
using Summaries = std::function<std::vector<double>(const Data&)>;

struct CalibrateOptions {
  std::uint64_t seed = 0;
  /// 0 is every core. It never changes the result.
  std::size_t threads = 0;
  /// Compare windows of this many consecutive rows; 1 compares single rows. With 0, simulations
  /// show whether neighbouring rows depend on each other.
  std::size_t window = 0;
  /// Match these in place of the rows. It is never called from two threads at once.
  Summaries summaries;
  /// Covariates that the simulator does not declare. Row i of each goes with row i of the data.
  Data inputs;
  std::size_t starts = 8;
  /// Simulated data sets behind the intervals; at least 50.
  std::size_t bootstrap = 200;
  /// The coverage of the intervals.
  double level = 0.9;
  /// If it stops the job, that throws Error.
  Monitor monitor;
};

/// One element of a parameter.
struct CalibratedValue {
  std::string name;
  double estimate = 0;
  double standard_error = 0;
  double lower = 0;
  double upper = 0;
  /// If not, other values fit as well: the error is infinite, and the interval is the whole range.
  bool identified = true;
};

struct Calibration {
  /// The estimate of a parameter. Throws InputError if there is none of that name.
  Array operator[](std::string_view name) const;

  std::vector<CalibratedValue> summary;
  /// One chain of refits to simulated data, reflected about the estimate. They do not vary along
  /// the directions that the data cannot identify.
  Draws bootstrap;
  /// What was compared and how it was searched, in words.
  std::string method;
  /// The energy distance between the measured and the generated rows, in standard units; or the
  /// mean squared difference of the summaries, in standard errors.
  double distance = 0;
  /// The share of simulated data sets that lie as far from their refit as the data does.
  double p_value = 0;
  /// A classifier's held-out accuracy at telling generated rows from measured ones: 0.5 is perfect.
  /// NaN if there are too few rows.
  double accuracy = 0;
  /// Simulated data sets, and those of them that failed.
  std::size_t simulations = 0;
  std::size_t failures = 0;
  /// Advice may come with a trusted result, too.
  Verdict verdict;
};

/// Fits the parameters by generating the data again and again. docs/calibration.md has the method.
Calibration calibrate(const Simulator& simulator, const CalibrateOptions& options = {});

}  // namespace pushforward
