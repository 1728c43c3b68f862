#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "pushforward/numerics/random.hpp"
#include "pushforward/transport/fit.hpp"
#include "pushforward/transport/map.hpp"

namespace pushforward {

/// A normalised distribution on R^d: a reference carried back through a transport map, or a mixture
/// of such. The reference is the standard normal, mixed with `tail_share` of Student's t with two
/// degrees of freedom, which keeps importance weights bounded. Immutable, and cheap to copy.
///
/// Functions of points throw InputError for the wrong dimension.
class LearnedDensity {
 public:
  struct Component {
    double weight = 1;
    MapPointer map;
    /// If positive, its reference is Student's t with 1 / heaviness degrees of freedom.
    double heaviness = 0;
  };

  /// The weights are scaled to sum to 1.
  explicit LearnedDensity(std::vector<Component> components, double tail_share = 0);
  explicit LearnedDensity(MapPointer map, double tail_share = 0);

  std::size_t dimension() const { return components_.front().map->dimension(); }
  const std::vector<Component>& components() const { return components_; }
  std::string describe() const;

  const MapPointer& heaviest_map() const;

  /// T itself, T(x) and T⁻¹(r). A mixture is no bijection, so for one these throw InputError.
  const MapPointer& bijection() const;
  Batch forward(Batch points) const;
  Batch inverse(Batch points) const;

  std::vector<double> log_density(const Batch& points) const;
  /// The probability that each point came from each component.
  Batch responsibilities(const Batch& points) const;

  Batch sample(std::size_t count, Random random) const;
  /// Turns one uniform number and one standard normal point into one draw, each.
  Batch sample(std::span<const double> uniforms, Batch normals) const;
  /// A step from each point that is reversible for this distribution: in the reference space of
  /// one of its likely components, r becomes sqrt(1 - step²) r + step × noise (Cotter et al. 2013).
  Batch perturb(const Batch& points, double step, Random random) const;

  static constexpr Archive::Format kFormat{"map", 1};
  Archive save() const;
  /// Checks what it reads, and throws InputError.
  static LearnedDensity load(const Archive& archive);

 private:
  struct Shares;
  Shares shares(const Batch& points) const;

  void check_dimension(const Batch& points) const;

  std::vector<Component> components_;
  double tail_share_;
};

struct LearnOptions {
  /// With 1 the result is a bijection. More suit separate modes and closed curves; held-out draws
  /// choose how many.
  std::size_t max_components = 1;
  std::uint64_t seed = 0;
};

/// Fits to draws, with or without weights and log densities. Throws InputError for unusable draws.
LearnedDensity learn_density(const TrainingSet& training, const LearnOptions& options = {});

}  // namespace pushforward
