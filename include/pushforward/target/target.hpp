#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "pushforward/numerics/batch.hpp"
#include "pushforward/numerics/random.hpp"
#include "pushforward/target/draws.hpp"

namespace pushforward {

/// What a model tells an algorithm about itself, as plain data.
struct Structure {
  /// A target is a density on all of R^dimension: supports are already mapped away.
  std::size_t dimension = 0;
  /// What Evaluator::report writes.
  std::vector<Variable> variables;
  bool has_gradient = false;
  /// Evaluator::draw_prior and log_prior work, and the density's integral is the evidence.
  bool has_prior = false;
  /// A user's function: evaluations are the cost, and come from one thread, in whole batches.
  bool black_box = false;
  /// Roughly the arithmetic operations in one gradient, or 0 if that is unknown. It tells an
  /// algorithm how much of its own work an evaluation is worth.
  double cost = 0;
  /// Coordinates that others' priors depend on, in the model's order: what a triangular map
  /// should try first as parents.
  std::vector<std::size_t> hyperparameters;
  /// Coordinates along which the density is a step function, since each stands for an integer.
  std::vector<std::size_t> discrete;
  /// Differs between models and between data sets.
  std::uint64_t fingerprint = 0;
  /// What the user should know, such as how many observations were missing.
  std::vector<std::string> notes;
};

/// Evaluates a target, in scratch space of its own: use one per thread. Outputs come sized by the
/// caller. A point's result never depends on the other points of its batch.
class Evaluator {
 public:
  virtual ~Evaluator() = default;

  /// The log density of each point, and its gradient unless `gradients` is null. -inf is zero
  /// density; NaN is a failure, which callers reject and count. A point whose first coordinate is
  /// NaN is idle: it never reaches a user's function, and its results mean nothing.
  virtual void log_density(const Batch& points, std::span<double> values, Batch* gradients) = 0;

  /// The user's variables at each point. `random` draws back whatever was summed out.
  virtual void report(const Batch& points, Random random, Batch& variables) = 0;

  /// The prior's normalised share of log_density, and draws from it. Both need has_prior.
  virtual void log_prior(const Batch& points, std::span<double> values);
  virtual void draw_prior(Random random, Batch& points);
};

class Target;

/// The same posterior in new coordinates.
struct Recentred {
  std::shared_ptr<const Target> target;
  /// The points that were handed in, in those coordinates.
  Batch points;
};

/// An unnormalised density: the only seam between models and algorithms. Immutable.
class Target {
 public:
  virtual ~Target() = default;

  virtual const Structure& structure() const = 0;
  virtual std::unique_ptr<Evaluator> evaluator() const = 0;

  /// The user's name for a coordinate, and where it is defined, for messages.
  virtual std::string describe_coordinate(std::size_t coordinate) const;
  /// Why the density at `point` is zero or NaN, in the user's terms.
  virtual std::string explain_failure(std::span<const double> point) const;

  /// A hierarchical model carries a triangular map of its own, which starts as its non-centred
  /// form. These numbers are that map's parameters; they are empty if it has none.
  virtual std::vector<double> centring() const { return {}; }
  /// The centring under which `draws` look most like independent normals. It costs one gradient
  /// for each draw.
  virtual std::vector<double> fit_centring(const Batch& draws) const;
  /// Changes the centring, and carries `points` over at the cost of one evaluation each.
  virtual Recentred recentre(std::span<const double> centring, const Batch& points) const;
};

}  // namespace pushforward
