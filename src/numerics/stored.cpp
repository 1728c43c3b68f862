#include "numerics/stored.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "pushforward/numerics/error.hpp"

namespace pushforward {

Array to_array(const Matrix& matrix) {
  const auto values = matrix.values();
  return {{matrix.rows(), matrix.columns()}, std::vector<double>(values.begin(), values.end())};
}

Array to_array(const Batch& batch) { return to_array(batch.rows()); }

std::vector<double> read_vector(const Archive& archive, std::string_view name) {
  return archive.numbers(name, archive.array(name).size());
}

Matrix read_matrix(const Archive& archive, std::string_view name) {
  const Array& array = archive.array(name);
  if (array.shape().size() != 2) {
    throw InputError(fmt::format("the stored entry '{}' is not a matrix", name));
  }
  Matrix matrix(array.shape()[0], array.shape()[1]);
  std::copy(array.values().begin(), array.values().end(), matrix.values().begin());
  return matrix;
}

Batch read_batch(const Archive& archive, std::string_view name, std::size_t dimension) {
  const Matrix rows = read_matrix(archive, name);
  if (rows.values().empty()) return {0, dimension};
  if (rows.columns() != dimension) {
    throw InputError(fmt::format("the stored points '{}' have {} coordinates, not {}", name,
                                 rows.columns(), dimension));
  }
  return Batch(rows);
}

}  // namespace pushforward
