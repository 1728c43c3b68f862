// Learned transport maps as values.
#include <nanobind/stl/pair.h>

#include "pushforward/algebra/external.hpp"
#include "pushforward/population/population.hpp"
#include "python/binding.hpp"
#include "python/handles.hpp"

namespace pushforward {
namespace {

std::vector<double> copy_of(const Array& array) {
  return {array.values().begin(), array.values().end()};
}

MapHandle fit_to_draws(const Matrix& draws, const Array& weights, const Array& log_densities,
                       std::size_t max_components, std::uint64_t seed) {
  const TrainingSet training{Batch(draws), copy_of(weights), copy_of(log_densities)};
  return {without_gil([&] { return learn_density(training, {max_components, seed}); })};
}

nb::bytes map_bytes(const MapHandle& handle) {
  Archive archive = handle.density.save();
  archive.put("centring", handle.centring);
  const std::string bytes = archive.serialize(LearnedDensity::kFormat);
  return nb::bytes(bytes.data(), bytes.size());
}

MapHandle map_of_bytes(const nb::bytes& bytes) {
  const Archive archive = Archive::parse({bytes.c_str(), bytes.size()}, LearnedDensity::kFormat);
  return {LearnedDensity::load(archive), archive.contains("centring")
                                             ? copy_of(archive.array("centring"))
                                             : std::vector<double>()};
}

std::vector<std::pair<double, MapHandle>> components_of(const MapHandle& handle) {
  std::vector<std::pair<double, MapHandle>> components;
  for (const LearnedDensity::Component& component : handle.density.components()) {
    components.emplace_back(component.weight,
                            MapHandle{LearnedDensity(std::vector{component}), handle.centring});
  }
  return components;
}

}  // namespace

void bind_maps(nb::module_& module) {
  using Self = const MapHandle&;
  const nb::call_guard<nb::gil_scoped_release> released;
  nb::class_<MapHandle>(module, "TransportMap")
      .def_static("fit", fit_to_draws)
      .def_static("of_bytes", map_of_bytes)
      .def("bytes", map_bytes)
      .def_prop_ro("dimension", [](Self self) { return self.density.dimension(); })
      .def("describe", [](Self self) { return self.density.describe(); })
      .def("components", components_of)
      .def(
          "forward",
          [](Self self, const Matrix& x) { return self.density.forward(Batch(x)).rows(); },
          released)
      .def(
          "inverse",
          [](Self self, const Matrix& r) { return self.density.inverse(Batch(r)).rows(); },
          released)
      .def("trace_forward",
           [](Self self, const Tensor& x) { return map_forward(self.density.bijection(), x); })
      .def("trace_inverse",
           [](Self self, const Tensor& r) { return map_inverse(self.density.bijection(), r); })
      .def(
          "log_density",
          [](Self self, const Matrix& x) { return Array(self.density.log_density(Batch(x))); },
          released)
      .def(
          "sample",
          [](Self self, std::size_t count, std::uint64_t seed) {
            return self.density.sample(count, Random{seed}).rows();
          },
          released)
      .def(
          "sample_given",
          [](Self self, const Array& point, std::size_t count, std::uint64_t seed) {
            return sample_conditional(self.density, point.values(), count, seed);
          },
          released);
}

}  // namespace pushforward
