// The algebra of measures, maps and kernels.
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include "distributions/catalogue.hpp"
#include "pushforward/algebra/measure.hpp"
#include "python/binding.hpp"

namespace pushforward {
namespace {

// Callbacks take their arguments by value, so that Python may keep them.
using ValueMap = std::function<Value(Value)>;
using Bound = std::optional<Tensor>;

/// The parameters' names in each form of each family.
std::map<std::string, std::vector<std::vector<std::string>>> family_forms() {
  std::map<std::string, std::vector<std::vector<std::string>>> forms;
  for (const auto& family : all_families()) {
    const std::string title = family->name();  // Such as "multinomial without a total".
    auto& names = forms[title.substr(0, title.find(' '))].emplace_back();
    for (const auto& parameter : family->parameters()) names.emplace_back(parameter.name);
  }
  return forms;
}

template <Measure (*kModify)(const Measure&, const Tensor&, const Tensor&)>
Measure with_bounds(const Measure& source, const Bound& lower, const Bound& upper) {
  return kModify(source, lower.value_or(Tensor()), upper.value_or(Tensor()));
}

void bind_values(nb::module_& module) {
  nb::class_<Value>(module, "Value")
      .def(nb::init<Tensor>())
      .def_static("record", &Value::record)
      .def("tensor",
           [](const Value& value) { return value.is_tensor() ? value.tensor() : Bound(); })
      .def("keys", [](const Value& value) { return value.keys(); })
      .def("parts", [](const Value& value) { return value.parts(); });
}

void bind_constructors(nb::module_& module) {
  module.def("family_forms", family_forms);
  module.def("distribution", [](const std::string& family, const std::vector<Tensor>& arguments) {
    return distribution(family, arguments);
  });
  module.def("dirac", dirac);
  module.def("product", [](const std::vector<Measure>& factors) { return product(factors); });
  module.def("named_product", [](const std::vector<std::pair<std::string, Measure>>& factors) {
    return product(factors);
  });
  module.def("truncated", with_bounds<truncated>);
  module.def("censored", with_bounds<censored>);
  module.def("ordered", with_bounds<ordered>);
  module.def("parameter", [](const std::string& name, const Shape& shape, const Bound& lower,
                             const Bound& upper) {
    return parameter(name, shape, lower.value_or(Tensor()), upper.value_or(Tensor()));
  });
}

}  // namespace

void bind_measures(nb::module_& module) {
  bind_values(module);
  nb::class_<Measure> measure(module, "Measure");
  nb::class_<Narrator>(module, "Narrator")
      .def("draw", [](const Narrator& draw, const Measure& from) { return draw(from); })
      .def("factor", &Narrator::factor);
  nb::class_<MarkovKernel>(module, "Kernel")
      .def(nb::init<std::function<Measure(Value)>>())
      .def("at", &MarkovKernel::operator())
      .def("then", &MarkovKernel::then)
      .def("iterate", &MarkovKernel::iterate)
      .def("through", [](const MarkovKernel& kernel, const ValueMap& forward,
                         const ValueMap& inverse) { return kernel.through(forward, inverse); });
  nb::class_<SimulateOptions>(module, "SimulateOptions")
      .def("__init__",
           [](SimulateOptions* self, std::size_t draws, std::uint64_t seed, std::size_t threads) {
             new (self) SimulateOptions{draws, seed, threads,
                                        python_monitor(nb::none(), OnInterrupt::kRaise)};
           });
  const auto released = nb::call_guard<nb::gil_scoped_release>();
  measure.def(nb::init<std::function<Value(Narrator)>>())
      .def("map", [](const Measure& self, const ValueMap& map) { return self.map(map); })
      .def("flatmap", &Measure::flatmap)
      .def("chain", &Measure::chain)
      .def("iid", &Measure::iid)
      .def("named", &Measure::named)
      .def("condition", &Measure::condition)
      .def("sample", &Measure::sample, released)
      .def(
          "expect",
          [](const Measure& self, const ValueMap& map, const SimulateOptions& options) {
            const Estimate estimate = self.expect(map, options);
            return std::pair(estimate.mean, estimate.error);
          },
          released)
      .def("log_density", nb::overload_cast<const Data&>(&Measure::log_density, nb::const_),
           released);
  bind_constructors(module);
}

}  // namespace pushforward
