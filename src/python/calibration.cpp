// Calibration of models, and of users' own simulators.
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>

#include "pushforward/api/calibrate.hpp"
#include "python/binding.hpp"

namespace pushforward {
namespace {

/// The name, the bounds and the first guess.
using SimulatorFields = std::tuple<std::string, double, double, std::optional<double>>;
using CalibratedFields = std::tuple<std::string, double, double, double, double, bool>;

CalibrateOptions watched(CalibrateOptions options, nb::handle report) {
  options.monitor = python_monitor(report, OnInterrupt::kRaise);
  return options;
}

Calibration calibrate_model(const Model& model, const Data& data, const CalibrateOptions& options,
                            nb::handle report) {
  const CalibrateOptions all = watched(options, report);
  return without_gil([&] { return calibrate(model, data, all); });
}

Calibration calibrate_function(const std::function<Array(std::vector<double>, std::uint64_t)>& call,
                               const std::vector<SimulatorFields>& fields, const Data& measured,
                               const CalibrateOptions& options, nb::handle report) {
  std::vector<SimulatorParameter> parameters;
  parameters.reserve(fields.size());
  for (const auto& [name, lower, upper, start] : fields) {
    parameters.push_back({name, lower, upper, start});
  }
  const auto function = [&](std::span<const double> values, std::uint64_t seed,
                            std::span<double> generated) {
    copy_result(call({values.begin(), values.end()}, seed), generated);
  };
  const auto simulator = external_simulator(function, parameters, measured);
  const CalibrateOptions all = watched(options, report);
  return without_gil([&] { return calibrate(*simulator, all); });
}

std::vector<CalibratedFields> calibrated_fields(const Calibration& fit) {
  std::vector<CalibratedFields> rows;
  rows.reserve(fit.summary.size());
  for (const CalibratedValue& x : fit.summary) {
    rows.emplace_back(x.name, x.estimate, x.standard_error, x.lower, x.upper, x.identified);
  }
  return rows;
}

}  // namespace

void bind_calibration(nb::module_& module) {
  nb::class_<CalibrateOptions>(module, "CalibrateOptions")
      .def(nb::init<>())
      .def_rw("seed", &CalibrateOptions::seed)
      .def_rw("threads", &CalibrateOptions::threads)
      .def_rw("window", &CalibrateOptions::window)
      .def_rw("summaries", &CalibrateOptions::summaries)
      .def_rw("inputs", &CalibrateOptions::inputs)
      .def_rw("starts", &CalibrateOptions::starts)
      .def_rw("bootstrap", &CalibrateOptions::bootstrap)
      .def_rw("level", &CalibrateOptions::level);
  nb::class_<Calibration>(module, "Calibration")
      .def("estimate", [](const Calibration& self, const std::string& name) { return self[name]; })
      .def("rows", calibrated_fields)
      .def_ro("bootstrap", &Calibration::bootstrap)
      .def_ro("method", &Calibration::method)
      .def_ro("distance", &Calibration::distance)
      .def_ro("p_value", &Calibration::p_value)
      .def_ro("accuracy", &Calibration::accuracy)
      .def_ro("simulations", &Calibration::simulations)
      .def_ro("failures", &Calibration::failures)
      .def_prop_ro("trusted", [](const Calibration& self) { return self.verdict.trusted; })
      .def_prop_ro("advice", [](const Calibration& self) { return self.verdict.advice; });
  module.def("calibrate_model", calibrate_model, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("calibrate_function", calibrate_function, nb::arg(), nb::arg(), nb::arg(), nb::arg(),
             nb::arg().none());
}

}  // namespace pushforward
