// The built-in functions that measure, make, reduce and rearrange arrays.
#include <fmt/core.h>

#include <array>
#include <numeric>

#include "language/builtins.hpp"
#include "pushforward/graph/functions.hpp"
#include "pushforward/graph/matrix.hpp"
#include "pushforward/model/story_builder.hpp"

namespace pushforward {
namespace {

using Args = const BuiltinArguments&;

Tensor flattened(const Tensor& x) { return x.reshape({x.size()}); }
Tensor axis_length(const Tensor& x, std::size_t axis) {
  return axis < x.rank() ? double(x.shape()[axis]) : 1.0;
}

/// `kReduce` of all the elements of one argument, or `kPair` of two, element by element.
template <Tensor (*kReduce)(const Tensor&), Tensor (*kPair)(const Tensor&, const Tensor&)>
Tensor reduce_or_pair(Args x) {
  if (!x[1]) return kReduce(flattened(x[0]));
  x.allow_broadcast();
  return kPair(x[0], x[1]);
}

Tensor min_last(const Tensor& x) { return -max_last(-x); }
Tensor mean_of(const Tensor& x) { return sum(x) / double(x.size()); }
Tensor variance_of(const Tensor& x) { return sum(square(x - mean_of(x))) / (double(x.size()) - 1); }

Tensor product_of(const Tensor& x) {
  if (x.size() == 0) return 1.0;
  Tensor rest = flattened(x);
  while (rest.size() > 1) {
    const std::size_t half = rest.size() / 2;
    rest = concatenate(std::array{segment(rest, 0, half) * segment(rest, half, half),
                                  segment(rest, 2 * half, rest.size() % 2)});
  }
  return rest.reshape({});
}

Tensor median_of(const Tensor& x) {
  if (x.size() == 0) throw InputError("an empty vector has no median");
  return mean_of(segment(sort(flattened(x)), (x.size() - 1) / 2, 2 - x.size() % 2));
}

/// `count` rows, from the 0-based `first` on, `step` apart.
Tensor rows_of(Args x, double first, std::size_t count, double step = 1) {
  if (first < 0) throw InputError("this reaches before the start of " + describe(x[0].shape()));
  std::vector<double> rows(count);
  for (std::size_t i = 0; i < count; ++i) rows[i] = first + step * double(i);
  return checked_index("the array", x[0], {Array(std::move(rows))}, x.max_elements);
}

double row_count(const Tensor& x) { return axis_length(x, 0).flat().constant()[0]; }
Tensor reversed(Args x) { return rows_of(x, row_count(x[0]) - 1, row_count(x[0]), -1); }

/// Copies of x[0] along new leading axes.
Tensor repeated(Args x) {
  Shape shape = x.shape(1);
  shape.insert(shape.end(), x[0].shape().begin(), x[0].shape().end());
  x.allow(shape);
  return broadcast_to(x[0], shape, x[0].repeats());
}

Tensor joined(Args x) {
  std::size_t size = 0;
  for (const Tensor& part : x.values) size += part.size();
  x.allow({size});
  return concatenate(x.values);
}

/// A vector as a matrix of one row.
Tensor as_rows(const Tensor& x) { return x.rank() == 1 ? x.reshape({1, x.size()}) : x; }

/// Vectors end to end; or, if there is a matrix, as rows of one.
Tensor append_row(Args x) {
  if (x[0].rank() < 2 && x[1].rank() < 2) return joined(x);
  return joined({std::array{as_rows(x[0]), as_rows(x[1])}, x.max_elements});
}

Tensor append_col(Args x) {
  if (x[0].rank() == 0 || x[1].rank() == 0) return joined(x);
  return transpose(
      joined({std::array{as_rows(transpose(x[0])), as_rows(transpose(x[1]))}, x.max_elements}));
}

Tensor naturals(std::size_t count) {
  std::vector<double> values(count);
  std::iota(values.begin(), values.end(), 1.0);
  return Array(std::move(values));
}

Tensor linspaced(Args x) {
  const std::size_t count = x.length(0);
  x.allow(broadcast_shapes({count}, broadcast_shapes(x[1].shape(), x[2].shape())));
  const Tensor weight = count == 1 ? naturals(1) : (naturals(count) - 1) / (double(count) - 1);
  return (1 - weight) * x[1] + weight * x[2];
}

Tensor one_hot(Args x) {
  x.allow(broadcast_shapes({x.length(0)}, x[1].shape()));
  return equal(naturals(x.length(0)), x[1]);
}

Tensor squared_distance(Args x) {
  x.allow_broadcast();
  return sum(square(x[0] - x[1]));
}

constexpr Builtin kArrayBuiltins[] = {
    {"len length size rows", "x", [](Args x) { return axis_length(x[0], 0); }, Reading::kRaw},
    {"cols", "x", [](Args x) { return axis_length(x[0], 1); }, Reading::kRaw},
    {"num_elements", "x", [](Args x) { return Tensor(double(x[0].size())); }, Reading::kRaw},
    {"dims", "x",
     [](Args x) {
       return Tensor(Array(std::vector<double>(x[0].shape().begin(), x[0].shape().end())));
     },
     Reading::kRaw},

    {"zeros zeros_vector zeros_array", "n ...",
     [](Args x) { return broadcast_to(0.0, x.shape(), 1); }},
    {"ones ones_vector ones_array", "n ...",
     [](Args x) { return broadcast_to(1.0, x.shape(), 1); }},
    {"rep_vector rep_row_vector rep_array", "x n ...", repeated},
    {"rep_matrix", "x rows columns?",
     [](Args x) {
       return x[2] ? repeated(x) : transpose(repeated({x.values.first(2), x.max_elements}));
     }},
    {"linspaced_vector linspaced_array", "n lower upper", linspaced},
    {"one_hot_vector", "n k", one_hot},
    {"uniform_simplex", "n",
     [](Args x) { return broadcast_to(1 / double(x.length(0)), x.shape(), 1); }},

    {"sum", "x", unary<sum>},
    {"prod", "x", unary<product_of>},
    {"mean", "x", unary<mean_of>},
    {"median", "x", unary<median_of>},
    {"variance", "x", unary<variance_of>},
    {"sd", "x", [](Args x) { return sqrt(variance_of(x[0])); }},
    {"min", "a b?", reduce_or_pair<min_last, min>},
    {"max", "a b?", reduce_or_pair<max_last, max>},
    {"log_sum_exp", "a b?", reduce_or_pair<log_sum_exp, log_add_exp>},
    {"dot_self", "x", [](Args x) { return sum(square(x[0])); }},
    {"norm1", "x", [](Args x) { return sum(abs(x[0])); }},
    {"norm2", "x", [](Args x) { return sqrt(sum(square(x[0]))); }},
    {"squared_distance", "a b", squared_distance},
    {"distance", "a b", [](Args x) { return sqrt(squared_distance(x)); }},
    {"row_sums", "x", unary<sum_last>},
    {"col_sums", "x", [](Args x) { return sum_last(transpose(x[0])); }},
    {"row_means", "x", [](Args x) { return sum_last(x[0]) / axis_length(transpose(x[0]), 0); }},
    {"col_means", "x", [](Args x) { return sum_last(transpose(x[0])) / axis_length(x[0], 0); }},

    {"softmax", "x", unary<softmax>},
    {"log_softmax", "x", unary<log_softmax>},
    {"cumulative_sum cumsum", "x", unary<cumulative_sum>},
    {"sort_asc sort", "x", unary<sort>},
    {"sort_desc", "x", [](Args x) { return -sort(-x[0]); }},
    {"reverse", "x", [](Args x) { return x[0].size() == 0 ? x[0] : reversed(x); }},
    {"head", "x n", [](Args x) { return rows_of(x, 0, x.length(1)); }},
    {"tail", "x n",
     [](Args x) { return rows_of(x, row_count(x[0]) - double(x.length(1)), x.length(1)); }},
    {"segment", "x first n",
     [](Args x) { return rows_of(x, double(x.length(1)) - 1, x.length(2)); }},
    {"concatenate concat append_array", "a ...", joined},
    {"append_row", "a b", append_row},
    {"append_col", "a b", append_col},
    {"reshape", "x n ...", [](Args x) { return x[0].reshape(x.shape(1)); }},
    {"flatten", "x", unary<flattened>},
    {"to_vector to_row_vector", "x", [](Args x) { return flattened(transpose(x[0])); }},
};

}  // namespace

std::span<const Builtin> array_builtins() { return kArrayBuiltins; }

}  // namespace pushforward
