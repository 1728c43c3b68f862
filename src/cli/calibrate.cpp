#include "pushforward/api/calibrate.hpp"

#include <fmt/core.h>

#include <cmath>

#include "cli/commands.hpp"
#include "cli/model_input.hpp"
#include "cli/output.hpp"
#include "cli/watch.hpp"
#include "numerics/text.hpp"
#include "pushforward/io/json_writer.hpp"

namespace pushforward::cli {
namespace {

class CalibrateCommand : public Command {
 public:
  std::vector<Option> options() override {
    return input_.options({
        whole("--window", options_.window,
              "Compare windows of this many rows; 1 for single rows (default: as the model needs)",
              1),
        whole("--starts", options_.starts, "How many searches (default 8)", 1),
        whole("--bootstrap", options_.bootstrap, "Simulations behind the intervals (default 200)"),
        positive("--level", options_.level, "The coverage of the intervals (default 0.9)"),
        text("--output", "PATH", output_, "Write the estimates as JSON data, for `simulate`"),
        overwrite_option(overwrite_),
        seed_option(options_.seed),
        json_option(json_),
    });
  }

  Status run() override {
    const ModelAndData input = input_.read();
    check_output_file(output_, overwrite_);
    Watch watch;
    options_.monitor = watch.monitor();
    const Calibration fit = calibrate(input.model, input.data.values, options_);
    watch.clear();

    if (!output_.empty()) {
      Data estimates;
      for (const Variable& variable : fit.bootstrap.variables()) {
        estimates.emplace(variable.name, fit[variable.name]);
      }
      write_output(output_, [&](const TextSink& sink) { write_data(estimates, sink); });
    }
    json_ ? print_json(fit) : print_table(fit);
    return tell_verdict(fit.verdict);
  }

 private:
  void print_table(const Calibration& fit) const {
    const double tail = 50 * (1 - options_.level);
    std::vector<std::vector<std::string>> rows{
        {"", "estimate", "se", fmt::format("{:.4g}%", tail), fmt::format("{:.4g}%", 100 - tail)}};
    for (const CalibratedValue& value : fit.summary) {
      rows.push_back({value.name, fmt::format("{:.5g}", value.estimate),
                      fmt::format("{:.2g}", value.standard_error),
                      fmt::format("{:.5g}", value.lower), fmt::format("{:.5g}", value.upper)});
    }
    print_columns(rows);
    print(fmt::format("\nMatched {}: {}, of which {} failed; seed {}.\n", fit.method,
                      counted(fit.simulations, "simulation"), fit.failures, options_.seed));
    print(fmt::format("Distance {:.3g} (p = {:.2g}). ", fit.distance, fit.p_value));
    print(std::isnan(fit.accuracy)
              ? "Too few rows for a classifier.\n"
              : fmt::format("Classifier accuracy {:.3f} (0.5 is perfect).\n", fit.accuracy));
  }

  void print_json(const Calibration& fit) const {
    JsonWriter json(print);
    json.begin_object().key("estimates").begin_object();
    for (const Variable& variable : fit.bootstrap.variables()) {
      json.key(variable.name).array(fit[variable.name]);
    }
    json.end_object().key("summary").begin_list();
    for (const CalibratedValue& value : fit.summary) {
      json.begin_object().key("name").text(value.name).key("estimate").number(value.estimate);
      json.key("se").number(value.standard_error);
      json.key("lower").number(value.lower).key("upper").number(value.upper);
      json.key("identified").boolean(value.identified).end_object();
    }
    json.end_list().key("level").number(options_.level).key("method").text(fit.method);
    json.key("distance").number(fit.distance).key("p_value").number(fit.p_value);
    json.key("accuracy").number(fit.accuracy).key("seed").integer(options_.seed);
    json.key("simulations").integer(fit.simulations).key("failures").integer(fit.failures);
    json.key("trusted").boolean(fit.verdict.trusted).key("advice").texts(fit.verdict.advice);
    json.end_object();
  }

  ModelInput input_;
  CalibrateOptions options_;
  std::string output_;
  bool overwrite_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> calibrate_command() { return std::make_unique<CalibrateCommand>(); }

}  // namespace pushforward::cli
