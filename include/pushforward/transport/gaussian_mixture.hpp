#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "pushforward/numerics/archive.hpp"
#include "pushforward/numerics/batch.hpp"
#include "pushforward/numerics/matrix.hpp"
#include "pushforward/numerics/random.hpp"

namespace pushforward {

/// A normalised mixture of Gaussians with full covariances. Immutable.
class GaussianMixture {
 public:
  struct Component {
    double weight = 1;
    std::vector<double> mean;
    /// The covariance's lower Cholesky factor.
    Matrix factor;
  };

  /// Needs at least one component. The weights are scaled to sum to 1.
  explicit GaussianMixture(std::vector<Component> components);

  std::size_t dimension() const { return components_.front().mean.size(); }
  const std::vector<Component>& components() const { return components_; }

  /// log(weight × density) of each component at one block of points. Returns the mixture's log
  /// density. `terms` has one element per component, and `scratch` one per coordinate.
  Lanes log_terms(std::span<const Lanes> point, std::span<Lanes> terms,
                  std::span<Lanes> scratch) const;
  /// One value per point.
  void log_density(const Batch& points, std::span<double> values) const;
  /// Fills `points`, which comes sized, with independent draws.
  void draw(Random random, Batch& points) const;

  /// The distribution of the coordinates that are NaN in `point`, given the others.
  GaussianMixture conditional(std::span<const double> point) const;

  Archive save() const;
  /// Checks what it reads, and throws InputError.
  static GaussianMixture load(const Archive& archive);

 private:
  std::vector<Component> components_;
  /// For each component: its log constant, its mean, and the inverse factor's lower triangle.
  std::vector<double> packed_;
};

struct MixtureOptions {
  /// The size is chosen between these on held-out points, unless they are equal.
  std::size_t min_components = 1;
  std::size_t max_components = 64;
  /// The result is the average of this many fits of that size, from different starts.
  std::size_t averaged = 1;
  std::uint64_t seed = 0;
};

/// Fits by EM, with each covariance shrunk towards the pooled one, so that few, repeated or
/// collinear points still give a proper density. The fit is equivariant to each coordinate's units.
/// `weights` is empty or has one non-negative weight per point, on any scale. Neighbouring points
/// are held out together, so a chain's draws should be consecutive.
GaussianMixture fit_gaussian_mixture(const Batch& points, std::span<const double> weights = {},
                                     const MixtureOptions& options = {});

}  // namespace pushforward
