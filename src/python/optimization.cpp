// optimize(), its options and its result.
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>

#include <utility>

#include "pushforward/api/optimize.hpp"
#include "python/binding.hpp"
#include "python/handles.hpp"

namespace pushforward {
namespace {

using OptimumFields = nb::typed<nb::dict, nb::str, nb::any>;

/// Runs `job` with the options, watched by `report`. Returns the fields of pushforward.Optimum.
template <class Job>
OptimumFields optimum_fields(OptimizeOptions options, nb::handle report, const Job& job) {
  options.monitor = python_monitor(report, OnInterrupt::kRaise);
  Optimum optimum = without_gil([&] { return job(options); });
  nb::dict fields;
  fields["_names"] = optimum.estimates.column_names();
  fields["_estimates"] = std::move(optimum.estimates);
  fields["_errors"] = std::move(optimum.standard_errors);
  fields["draws"] = std::move(optimum.draws);
  fields["objective"] = optimum.objective;
  fields["value"] = optimum.value;
  fields["method"] = optimum.method;
  fields["outcome"] = std::string(kOutcomeNames[static_cast<std::size_t>(optimum.outcome)]);
  fields["trusted"] = optimum.verdict.trusted;
  fields["advice"] = optimum.verdict.advice;
  fields["notes"] = optimum.notes;
  fields["starts"] = optimum.starts;
  fields["agreeing_starts"] = optimum.agreeing_starts;
  fields["evaluations"] = optimum.evaluations;
  fields["failures"] = optimum.failures;
  return fields;
}

OptimumFields optimize_model(const Model& model, const Data& data, const OptimizeOptions& options,
                             nb::handle report) {
  return optimum_fields(options, report,
                        [&](const OptimizeOptions& all) { return optimize(model, data, all); });
}

OptimumFields optimize_target(const TargetHandle& handle, const OptimizeOptions& options,
                              nb::handle report) {
  return optimum_fields(options, report,
                        [&](const OptimizeOptions& all) { return optimize(handle.target, all); });
}

}  // namespace

void bind_optimization(nb::module_& module) {
  nb::enum_<Criterion>(module, "Criterion")
      .value("map", Criterion::kMap)
      .value("mle", Criterion::kMle);
  nb::class_<OptimizeOptions>(module, "OptimizeOptions")
      .def(nb::init<>())
      .def_rw("objective", &OptimizeOptions::objective)
      .def_rw("parameters", &OptimizeOptions::parameters)
      .def_rw("starts", &OptimizeOptions::starts)
      .def_rw("draws", &OptimizeOptions::draws)
      .def_rw("max_evaluations", &OptimizeOptions::max_evaluations)
      .def_rw("seed", &OptimizeOptions::seed)
      .def_rw("threads", &OptimizeOptions::threads);
  module.def("optimize_model", optimize_model, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("optimize_target", optimize_target, nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace pushforward
