// Users' own log densities.
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>

#include "pushforward/algebra/priors.hpp"
#include "python/binding.hpp"
#include "python/handles.hpp"

namespace pushforward {
namespace {

/// From one point in each row to a result in each row, or to None, which stops the run.
using BatchFunction = std::function<std::optional<Array>(Matrix)>;
using VectorFunction = std::function<Array(Array)>;

LogFunction log_function(const BatchFunction& function,
                         const std::optional<BatchFunction>& gradient) {
  const auto fill = [](const std::optional<Array>& result, std::span<double> destination) {
    if (!result) throw Interrupted();
    copy_result(*result, destination);
  };
  const auto evaluate = [=](const Matrix& points, std::span<double> values, Matrix* gradients) {
    fill(function(points), values);
    if (gradients != nullptr && gradient) fill((*gradient)(points), gradients->values());
  };
  return {evaluate, gradient.has_value()};
}

Prior::Elementwise elementwise(const VectorFunction& function) {
  return [function](std::span<double> values) {
    copy_result(function(std::vector<double>(values.begin(), values.end())), values);
  };
}

Prior prior_from_quantiles(const VectorFunction& quantile, const VectorFunction& upper_quantile,
                           const VectorFunction& log_density) {
  return Prior::from_quantiles(elementwise(quantile), elementwise(upper_quantile),
                               elementwise(log_density));
}

TargetHandle with_priors(const BatchFunction& log_likelihood,
                         const std::optional<BatchFunction>& gradient,
                         const std::vector<Parameter>& parameters) {
  return {black_box(log_function(log_likelihood, gradient), parameters)};
}

TargetHandle with_starts(const BatchFunction& log_density,
                         const std::optional<BatchFunction>& gradient, const Matrix& starts,
                         const std::vector<FreeParameter>& parameters) {
  return {black_box(log_function(log_density, gradient), starts, parameters)};
}

}  // namespace

void bind_targets(nb::module_& module) {
  nb::class_<Prior>(module, "Prior")
      .def_static("of_measure", as_priors)
      .def_static("from_quantiles", prior_from_quantiles);
  nb::class_<Parameter>(module, "Parameter").def(nb::init<Prior, std::string, bool>());
  nb::class_<FreeParameter>(module, "FreeParameter")
      .def(nb::init<std::string, double, double, bool>());
  nb::class_<TargetHandle>(module, "Target")
      .def_static("with_priors", with_priors)
      .def_static("with_starts", with_starts)
      .def_prop_ro("dimension",
                   [](const TargetHandle& self) { return self.target->structure().dimension; });
}

}  // namespace pushforward
