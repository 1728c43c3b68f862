#pragma once

#include <cstddef>
#include <optional>

#include "pushforward/distributions/distribution.hpp"
#include "pushforward/numerics/batch.hpp"

/// The model's own transport map. A latent x = m + s z gets a Gaussian stand-in for everything else
/// that is known about it, exp(-a (x - b)² / 2). Combined with a normal prior, that gives
///
///   w = 1 / (1 + a s²),   z = a s w (b - m) + √w u,   x = w m + (1 - w) b + s √w u
///
/// for a standard normal u, which is the coordinate. a = 0 is the non-centred form, and a large a
/// the centred one. Any (a, b) gives the same posterior.
namespace pushforward {

/// A distribution as link(location + scale * z). A scale family on a half-line takes part through
/// its logarithm, which is a location family.
class ShiftedForm {
 public:
  static std::optional<ShiftedForm> of(const Distribution& distribution);

  /// For a vector, the scale is a lower Cholesky factor.
  const Tensor& location() const { return location_; }
  const Tensor& scale() const { return scale_; }

  Tensor link(const Tensor& x) const;
  /// Of each element of z.
  Tensor log_density(const Tensor& z) const;
  Tensor draw(const Shape& event, std::size_t count) const;

 private:
  Distribution standard_for(std::size_t elements) const;

  LocationScale parts_;
  Tensor location_;
  Tensor scale_;
  bool on_half_line_ = false;
};

/// Of a distribution that is known to have one.
ShiftedForm form_of(const Distribution& distribution);

/// a and b, for each element.
struct Pull {
  Tensor precision;
  Tensor centre;
};

/// The map as far as it does not depend on m: x = weight m + offset, and z = shift - slope m. The
/// steps of a chain that share their scale share this work.
struct Blend {
  Tensor weight;
  Tensor offset;
  Tensor slope;
  Tensor shift;
  /// Zero. The gradient in it is that of all else that is known about x.
  Tensor nudge;
};
Blend blend(const Tensor& scale, const Pull& pull, const Tensor& u, const Tensor& nudge);

/// x, and for each of its elements the m, s and z given the elements before it.
struct Located {
  Tensor x;
  Tensor location;
  Tensor scale;
  Tensor z;
};
Located locate(const ShiftedForm& form, const Blend& blend);
/// The same from z.
Located locate(const ShiftedForm& form, const Tensor& z);

/// The inverse of the map: u.
Tensor coordinates_of(const Located& located, const Pull& pull);

struct FittedPull {
  double precision = 0;
  double centre = 0;
};
/// Fits g ≈ -a (x - b) to one element of some draws and of their gradients.
FittedPull fit_pull(const Batch& x, const Batch& g, std::size_t element);

}  // namespace pushforward
