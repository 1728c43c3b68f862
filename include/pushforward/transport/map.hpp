#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "pushforward/numerics/archive.hpp"
#include "pushforward/numerics/batch.hpp"

namespace pushforward {

/// A bijection T of R^d that carries a target towards the standard normal: r = T(x). Its tails are
/// linear and its slope is bounded above and below. Immutable.
///
/// Every operation works in place on one block of kLanes points, with scratch_size() Lanes of
/// scratch space that the caller owns.
class TransportMap {
 public:
  virtual ~TransportMap() = default;

  virtual std::size_t dimension() const = 0;
  virtual std::size_t scratch_size() const = 0;

  /// x becomes T(x). Returns log |det ∇T(x)|.
  virtual Lanes forward(std::span<Lanes> point, std::span<Lanes> scratch) const = 0;
  /// r becomes x = T⁻¹(r). Returns log |det ∇T⁻¹(r)|.
  virtual Lanes inverse(std::span<Lanes> point, std::span<Lanes> scratch) const = 0;

  /// ∇ log π(x) becomes the gradient in r of log π(T⁻¹(r)) + log |det ∇T⁻¹(r)|.
  /// `scratch` must be as inverse() left it for the same points.
  virtual void gradient_to_reference(std::span<Lanes> gradient, std::span<Lanes> scratch) const = 0;
  /// The reverse of gradient_to_reference, with the same demand on `scratch`.
  virtual void gradient_to_target(std::span<Lanes> gradient, std::span<Lanes> scratch) const = 0;

  /// A few words for the user, such as "low-rank affine (rank 4)".
  virtual std::string describe() const = 0;
  /// Holds the text "kind", by which load_map finds its reader.
  virtual Archive save() const = 0;
};

using MapPointer = std::shared_ptr<const TransportMap>;

/// forward() and inverse() of a whole batch, in place. They return each point's log determinant.
std::vector<double> map_forward(const TransportMap& map, Batch& points);
std::vector<double> map_inverse(const TransportMap& map, Batch& points);
/// Also carries the gradients of log π at those points to the reference space.
std::vector<double> map_forward(const TransportMap& map, Batch& points, Batch& gradients);

/// Checks what it reads, and throws InputError.
MapPointer load_map(const Archive& archive);

}  // namespace pushforward
