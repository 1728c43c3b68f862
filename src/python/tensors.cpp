// Traced arrays. Their functions are the language's own, by name.
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>

#include "language/builtins.hpp"
#include "pushforward/algebra/external.hpp"
#include "pushforward/algebra/measure.hpp"
#include "pushforward/graph/ode.hpp"
#include "pushforward/numerics/error.hpp"
#include "python/binding.hpp"

namespace pushforward {
namespace {

const Builtin& builtin_named(const std::string& name) {
  const Builtin* builtin = find_builtin(name);
  if (builtin == nullptr) throw InputError("there is no function named " + name);
  return *builtin;
}

Tensor call_builtin(const std::string& name, std::vector<Tensor> arguments) {
  const Builtin& builtin = builtin_named(name);
  std::vector<std::string_view> parameters = split_words(builtin.parameters);
  const bool variadic = std::erase(parameters, "...") > 0;
  const bool too_few =
      arguments.size() < parameters.size() && !parameters[arguments.size()].ends_with('?');
  if (too_few || (arguments.size() > parameters.size() && !variadic)) {
    throw InputError(name + " takes the arguments " + std::string(builtin.parameters));
  }
  arguments.resize(std::max(arguments.size(), parameters.size()));
  return builtin.compute({arguments, kLargestVariable});
}

/// Applies a function to all rows of a matrix at once, and stacks the results.
Tensor on_rows(const Tensor& matrix, const std::function<Tensor(Tensor)>& function) {
  const std::size_t rows = matrix.shape().at(0);
  const std::size_t repeats = rows * matrix.repeats();
  const Tensor result = function({matrix.flat(), {matrix.shape().at(1)}, repeats});
  Shape shape = result.shape();
  shape.insert(shape.begin(), rows);
  return {broadcast_to(result, result.shape(), repeats).flat(), shape, matrix.repeats()};
}

using RowFunction = std::function<Array(Matrix)>;

External::Function filling_results(const RowFunction& function) {
  return [function](const Matrix& points, Matrix& results) {
    copy_result(function(points), results.values());
  };
}

Tensor call_external(const Tensor& point, const RowFunction& evaluate, const Shape& shape,
                     const std::optional<RowFunction>& jacobian) {
  External external{filling_results(evaluate), shape};
  if (jacobian) external.jacobian = filling_results(*jacobian);
  return external(point);
}

Tensor solve_ode(const std::function<Tensor(Tensor, Tensor, std::vector<Tensor>)>& slope,
                 const Tensor& z0, const Tensor& t0, const Tensor& times,
                 const std::vector<Tensor>& arguments, double rtol, double atol,
                 std::size_t max_steps) {
  const auto on_span = [&](const Tensor& t, const Tensor& z, std::span<const Tensor> rest) {
    return slope(t, z, {rest.begin(), rest.end()});
  };
  return ode(on_span, z0, t0, times, arguments, {rtol, atol, max_steps});
}

Tensor take_positions(const Tensor& tensor, const Array& positions) {
  return take(tensor, {positions.values().begin(), positions.values().end()}, positions.shape());
}

std::optional<Array> constant_values(const Tensor& tensor) {
  if (!tensor.is_constant() || tensor.repeats() != 1) return {};
  return tensor.flat().constant().view(tensor.shape());
}

}  // namespace

void bind_tensors(nb::module_& module) {
  nb::class_<Tensor>(module, "Tensor")
      .def(nb::init<const Array&>())
      .def_prop_ro("shape", &Tensor::shape)
      .def("constant", constant_values)
      .def("reshape", &Tensor::reshape)
      .def("take", take_positions)
      .def("index",
           [](const Tensor& tensor, const std::vector<Tensor>& subscripts) {
             return index_from_zero(tensor, subscripts);
           })
      .def("on_rows", on_rows)
      .def("external", call_external);
  module.def("builtin", call_builtin);
  module.def("builtin_names", builtin_names);
  module.def("builtin_parameters",
             [](const std::string& name) { return std::string(builtin_named(name).parameters); });
  module.def("select", [](const Tensor& condition, const Tensor& a, const Tensor& b) {
    return select(condition, a, b);
  });
  module.def("ode", solve_ode);
}

}  // namespace pushforward
