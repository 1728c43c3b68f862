#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "pushforward/transport/map.hpp"

namespace pushforward {

/// The functions of a standardised coordinate z that terms are made of.
enum class Basis : std::uint8_t {
  kLinear,   ///< z. It stands alone in a term, and only in a location.
  kCapped,   ///< z within the row's range, levelling off smoothly outside it.
  kSigmoid,  ///< z / sqrt(1 + z²).
};
inline constexpr std::size_t kBases = 3;

struct TermFactor {
  std::size_t row = 0;
  Basis basis = Basis::kLinear;

  auto operator<=>(const TermFactor&) const = default;
};

/// A coefficient times the first `degree` factors.
struct Term {
  static constexpr std::size_t kMostFactors = 3;

  double coefficient = 0;
  std::size_t degree = 0;
  std::array<TermFactor, kMostFactors> factors{};
};

/// A row's shape h has h(0) = 0, and a slope that is linear between the integers from -3 to 3 and
/// constant outside them.
inline constexpr std::size_t kShapeKnots = 7;

/// One coordinate of a triangular map: r = h((z - location) / exp(log_scale)). The two are sums of
/// terms in earlier rows. All terms but the linear ones are bounded, and so are the map's slopes.
struct Row {
  std::size_t coordinate = 0;
  /// The range of Basis::kCapped.
  double low = 0;
  double high = 0;
  /// Whether a later row has a factor of this one.
  bool is_parent = false;
  std::vector<Term> location;
  std::vector<Term> log_scale;
  /// The slope of h at each knot, or empty if h is the identity.
  std::vector<double> shape;

  /// Widens the range so that polynomials hold half as far again from 0 as z.
  void cover(double z) {
    low = std::min(low, 1.5 * z);
    high = std::max(high, 1.5 * z);
  }
  std::size_t parameter_count() const { return location.size() + log_scale.size() + shape.size(); }
};

/// Coordinates with no row pass through unchanged. Its kind is "triangular".
MapPointer triangular_map(std::size_t dimension, std::vector<Row> rows);
MapPointer load_triangular_map(const Archive& archive);

/// The vector code, with the contracts of TransportMap's functions of the same names.
namespace triangular {

inline constexpr std::size_t kScratchPerRow = 13;

/// Both of these leave `scratch` ready for the gradients.
Lanes forward(std::span<const Row> rows, std::span<Lanes> point, std::span<Lanes> scratch);
Lanes inverse(std::span<const Row> rows, std::span<Lanes> point, std::span<Lanes> scratch);
void gradient_to_reference(std::span<const Row> rows, std::span<Lanes> gradient,
                           std::span<Lanes> scratch);
void gradient_to_target(std::span<const Row> rows, std::span<Lanes> gradient,
                        std::span<Lanes> scratch);

/// Returns log q(z), less the reference's constant, for the q that the rows carry to a t of
/// positive `heaviness` (see student.hpp). `point` becomes its gradient in z. `scores` gets its
/// gradient in each row's location coefficients, log-scale coefficients and log slopes, and last
/// the heaviness.
Lanes log_density_and_scores(std::span<const Row> rows, double heaviness, std::span<Lanes> point,
                             std::span<Lanes> scratch, std::span<Lanes> scores);

/// The two bounded bases at many values of a row's coordinate.
void bounded_bases(const Row& row, std::span<const Lanes> z, std::span<Lanes> capped,
                   std::span<Lanes> sigmoid);

}  // namespace triangular
}  // namespace pushforward
