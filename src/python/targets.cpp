// Users' own log densities.
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include "pushforward/algebra/priors.hpp"
#include "python/binding.hpp"
#include "python/handles.hpp"

namespace pushforward {
namespace {

/// From one point in each row to a result in each row.
using BatchFunction = std::function<Array(Matrix)>;

LogFunction log_function(const BatchFunction& function,
                         const std::optional<BatchFunction>& gradient) {
  const auto evaluate = [=](const Matrix& points, std::span<double> values, Matrix* gradients) {
    copy_result(function(points), values);
    if (gradients != nullptr && gradient) copy_result((*gradient)(points), gradients->values());
  };
  return {evaluate, gradient.has_value()};
}

TargetHandle with_priors(const BatchFunction& log_likelihood,
                         const std::optional<BatchFunction>& gradient,
                         const std::vector<std::pair<std::string, Measure>>& priors) {
  std::vector<Parameter> parameters;
  for (const auto& [name, measure] : priors) {
    for (Prior& prior : as_priors(measure)) parameters.push_back({std::move(prior), name});
  }
  return {black_box(log_function(log_likelihood, gradient), std::move(parameters))};
}

TargetHandle with_starts(const BatchFunction& log_density,
                         const std::optional<BatchFunction>& gradient, const Matrix& starts) {
  return {black_box(log_function(log_density, gradient), starts)};
}

}  // namespace

void bind_targets(nb::module_& module) {
  nb::class_<TargetHandle>(module, "Target")
      .def_static("with_priors", with_priors)
      .def_static("with_starts", with_starts)
      .def_prop_ro("dimension",
                   [](const TargetHandle& self) { return self.target->structure().dimension; });
}

}  // namespace pushforward
