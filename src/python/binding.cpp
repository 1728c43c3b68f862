#include "python/binding.hpp"

#include <nanobind/stl/string_view.h>

#include <algorithm>
#include <memory>

#include "numerics/text.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

/// A Python object that owns `value`, and the value's address.
template <class T>
std::pair<nb::capsule, T*> owned_by_python(T value) {
  auto held = std::make_unique<T>(std::move(value));
  nb::capsule owner(held.get(), [](void* address) noexcept { delete static_cast<T*>(address); });
  return {std::move(owner), held.release()};
}

}  // namespace

std::optional<Array> array_from_python(nb::handle object) {
  using Input = nb::ndarray<const double, nb::c_contig, nb::device::cpu>;
  const auto input = std::make_shared<Input>();
  if (object.is_none() || !nb::try_cast(object, *input)) return {};
  return Array(Shape(input->shape_ptr(), input->shape_ptr() + input->ndim()),
               {input->data(), input->size()}, input);
}

nb::object to_numpy(const Array& array) {
  const Shape& shape = array.shape();
  return nb::ndarray<nb::numpy, const double>(array.values().data(), shape.size(), shape.data(),
                                              owned_by_python(array).first)
      .cast();
}

nb::object to_numpy(std::vector<double> values, const Shape& shape) {
  const auto [owner, held] = owned_by_python(std::move(values));
  return nb::ndarray<nb::numpy, double>(held->data(), shape.size(), shape.data(), owner).cast();
}

nb::object to_numpy(const Matrix& matrix) {
  return to_numpy({matrix.values().begin(), matrix.values().end()},
                  {matrix.rows(), matrix.columns()});
}

void copy_result(const Array& result, std::span<double> destination) {
  if (result.size() != destination.size()) {
    throw InputError("expected " + counted(destination.size(), "number") + ", but got shape " +
                     describe(result.shape()));
  }
  std::copy(result.values().begin(), result.values().end(), destination.begin());
}

Monitor python_monitor(nb::handle report, OnInterrupt on_interrupt) {
  return [report, on_interrupt](const Progress& progress) {
    const nb::gil_scoped_acquire gil;
    try {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      if (!report.is_none()) report(progress.stage, progress.fraction, progress.detail);
    } catch (const nb::python_error& error) {
      if (on_interrupt == OnInterrupt::kRaise || !error.matches(PyExc_KeyboardInterrupt)) throw;
      return false;
    }
    return true;
  };
}

}  // namespace pushforward
