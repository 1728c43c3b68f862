#pragma once

#include <optional>

#include "pushforward/numerics/matrix.hpp"
#include "pushforward/transport/map.hpp"

namespace pushforward {

/// r = A (x - origin) for any invertible A, so it can turn the axes. Its kind is "linear". Returns
/// null unless the numbers are finite and A is invertible.
MapPointer linear_map(std::vector<double> origin, Matrix matrix);
MapPointer load_linear_map(const Archive& archive);

struct InverseMatrix {
  Matrix matrix;
  /// log |det| of the matrix that was inverted.
  double log_determinant;
};
std::optional<InverseMatrix> invert(const Matrix& matrix);

}  // namespace pushforward
