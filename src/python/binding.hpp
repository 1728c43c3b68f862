#pragma once

// What every file of bindings needs. Array and Matrix cross as NumPy arrays of float64.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <optional>

#include "pushforward/numerics/array.hpp"
#include "pushforward/numerics/matrix.hpp"
#include "pushforward/numerics/progress.hpp"

namespace nb = nanobind;

namespace pushforward {

/// A view, which keeps the NumPy array alive. Empty if the object is no array of numbers.
std::optional<Array> array_from_python(nb::handle object);
/// A read-only view.
nb::object to_numpy(const Array& array);
/// These own their values, and can be written to.
nb::object to_numpy(std::vector<double> values, const Shape& shape);
nb::object to_numpy(const Matrix& matrix);

/// Copies what a user's function returned. Throws InputError unless the sizes agree.
void copy_result(const Array& result, std::span<double> destination);

enum class OnInterrupt { kStop, kRaise };
/// Watches for Ctrl-C, and calls report(stage, fraction, detail) unless that is None. `report` must
/// outlive the Monitor, which takes the GIL when it is called.
Monitor python_monitor(nb::handle report, OnInterrupt on_interrupt);

/// Runs `job` while other Python threads go on.
template <class Job>
auto without_gil(const Job& job) {
  const nb::gil_scoped_release released;
  return job();
}

}  // namespace pushforward

namespace nanobind::detail {

template <>
struct type_caster<pushforward::Array> {
  NB_TYPE_CASTER(pushforward::Array, const_name("numpy.typing.NDArray[numpy.float64]"))

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    const auto array = pushforward::array_from_python(source);
    if (array) value = *array;
    return array.has_value();
  }
  static handle from_cpp(const Value& array, rv_policy /*policy*/, cleanup_list* /*cleanup*/) {
    return pushforward::to_numpy(array).release();
  }
};

template <>
struct type_caster<pushforward::Matrix> {
  NB_TYPE_CASTER(pushforward::Matrix, const_name("numpy.typing.NDArray[numpy.float64]"))

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    const auto array = pushforward::array_from_python(source);
    if (!array || array->shape().size() != 2) return false;
    value = Value(array->shape()[0], array->shape()[1]);
    std::copy(array->values().begin(), array->values().end(), value.values().begin());
    return true;
  }
  static handle from_cpp(const Value& matrix, rv_policy /*policy*/, cleanup_list* /*cleanup*/) {
    return pushforward::to_numpy(matrix).release();
  }
};

}  // namespace nanobind::detail
