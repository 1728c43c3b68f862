#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pushforward/graph/tensor.hpp"

namespace pushforward {

/// The arguments of a built-in function, in order. One that was left out is an empty Tensor.
struct BuiltinArguments {
  std::span<const Tensor> values;
  std::size_t max_elements = 0;

  const Tensor& operator[](std::size_t which) const { return values[which]; }
  /// An argument that must be a natural number, known from the data, and the same in each repeat.
  std::size_t length(std::size_t which) const;
  /// The lengths from argument `first` on, as an allowed shape.
  Shape shape(std::size_t first = 0) const;
  /// Throws SizeError if an array of this shape in each repeat would be too large.
  void allow(const Shape& result) const;
  /// The same for the shape that the arguments broadcast to.
  void allow_broadcast() const;
};

/// How a name that is listed under `data` and also defined by the model is read.
enum class Reading : std::uint8_t {
  kModelled,
  kObserved,  ///< As the data's numbers.
  kRaw,       ///< The same, with missing values allowed.
};

struct Builtin {
  /// Its name and any others that it answers to, separated by spaces.
  std::string_view names;
  /// Separated by spaces. `x?` may be left out; a last `...` takes any number more.
  std::string_view parameters;
  /// Throws InputError for arguments that do not fit.
  Tensor (*compute)(const BuiltinArguments&);
  Reading reading = Reading::kModelled;
};

/// Null for an unknown name. Operators go by their symbols.
const Builtin* find_builtin(std::string_view name);
std::vector<std::string> builtin_names();

/// The words of a text that are separated by spaces.
std::vector<std::string_view> split_words(std::string_view text);

// The parts of the table. Those of the first broadcast their arguments together.
std::span<const Builtin> elementwise_builtins();
std::span<const Builtin> array_builtins();
std::span<const Builtin> matrix_builtins();
bool is_elementwise(const Builtin& builtin);

template <Tensor (*kFunction)(const Tensor&)>
Tensor unary(const BuiltinArguments& arguments) {
  return kFunction(arguments[0]);
}

template <Tensor (*kFunction)(const Tensor&, const Tensor&)>
Tensor binary(const BuiltinArguments& arguments) {
  return kFunction(arguments[0], arguments[1]);
}

}  // namespace pushforward
