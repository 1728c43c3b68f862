#pragma once

#include <functional>

#include "pushforward/graph/tensor.hpp"
#include "pushforward/numerics/matrix.hpp"
#include "pushforward/transport/map.hpp"

namespace pushforward {

/// A map that cannot be traced, such as a simulator in another library. Its functions must be pure.
/// They may be called from several threads at once, never at a NaN, and what they throw reaches the
/// caller of the job.
struct External {
  /// One flat point in each row of `points`. It fills the same row of `results`.
  using Function = std::function<void(const Matrix& points, Matrix& results)>;

  Function evaluate;
  /// The shape of one result.
  Shape shape;
  /// Optional: the Jacobian, with a row for each element of the result, flattened. Without it, a
  /// model that uses the map is sampled without gradients.
  Function jacobian;

  Tensor operator()(const Tensor& point) const;
};

/// T(x) and T⁻¹(r) of a traced vector, with gradients.
Tensor map_forward(const MapPointer& map, const Tensor& point);
Tensor map_inverse(const MapPointer& map, const Tensor& point);

}  // namespace pushforward
