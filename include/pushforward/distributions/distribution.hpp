#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "pushforward/graph/tensor.hpp"

namespace pushforward {

/// Where a distribution's draws lie. Bounds may depend on other variables; an empty one is absent.
struct Support {
  enum class Kind {
    kReal,     ///< Between the bounds.
    kInteger,  ///< Between the bounds, inclusive.
    kCircle,   ///< From -π to π, wrapping around.
    kOrdered,  ///< An increasing vector between the bounds.
    kSimplex,
    kCounts,  ///< A vector of natural numbers that sum to `upper`.
    kCorrelationCholesky,
  };
  Kind kind = Kind::kReal;
  Tensor lower;
  Tensor upper;
  /// The bounds of a kReal support hold mass of their own, as under censoring. Such a variable can
  /// be observed or simulated, but has no density on the line for a sampler to follow.
  bool atoms = false;
};

/// A condition on an argument, such as "the scale must be positive".
struct Requirement {
  Tensor holds;  ///< 1 or 0 for each element of `value`.
  Tensor value;
  std::string text;
};

class Family;

/// A family with its arguments: `count` independent draws of shape `event`.
///
/// Broadcasting is over: each argument has just the rank that its parameter asks for, and 1 or
/// `count` repeats. So have the values that the methods take and give.
struct Distribution {
  std::shared_ptr<const Family> family;
  std::vector<Tensor> arguments;
  Shape event;
  std::size_t count = 1;
};

/// x = link(location + scale * z), with z from `standard`. For a vector, `scale` is a lower
/// Cholesky factor, and `standard` is the distribution of each element of z. The support of
/// `standard` is the real line, or for a scale family such as the half-normal, the positive half.
struct LocationScale {
  Tensor location;
  Tensor scale;
  Distribution standard;
  bool exponentiated = false;  ///< The link is exp, not the identity.
  bool symmetric = false;      ///< z and -z have one distribution.
};

/// A kind of distribution, written once as expressions: gradients and vector code follow. A method
/// that cannot be exact for the arguments at hand throws InputError.
class Family {
 public:
  struct Parameter {
    std::string_view name;
    std::size_t rank = 0;
  };

  virtual ~Family() = default;

  /// Families of one name are interchangeable.
  virtual std::string name() const = 0;
  virtual std::vector<Parameter> parameters() const = 0;
  /// The shape of one draw. Throws InputError if the arguments' shapes disagree.
  virtual Shape event_shape(std::span<const Tensor> arguments) const;
  /// The rank of a draw whose shape the arguments leave open, as in ordered(normal(0, 1)), else 0.
  /// Such a draw takes the last axes of the shape that Source::expand is given.
  virtual std::size_t open_rank() const { return 0; }
  /// False for a flat density, which is not normalised and cannot be drawn from.
  virtual bool proper() const { return true; }

  virtual Support support(const Distribution& self) const = 0;
  virtual std::vector<Requirement> requirements(const Distribution& self) const = 0;
  /// Normalised; a scalar for each repeat. It assumes the requirements, and x in the support.
  virtual Tensor log_density(const Distribution& self, const Tensor& x) const = 0;
  /// `count` draws, as a function of Expr::noise: differentiable wherever that is possible.
  virtual Tensor draw(const Distribution& self) const = 0;

  /// log P(X <= x), log P(X > x), and the inverse of the CDF. Empty where the family has none.
  virtual Tensor log_cdf(const Distribution& self, const Tensor& x) const;
  virtual Tensor log_ccdf(const Distribution& self, const Tensor& x) const;
  Tensor quantile(const Distribution& self, const Tensor& probability) const;
  /// The quantile of p from log p and log(1 - p), which resolve both tails.
  virtual Tensor quantile_of_logs(const Distribution& self, const Tensor& log_p,
                                  const Tensor& log_q) const;

  virtual std::optional<LocationScale> location_scale(const Distribution& self) const;
};

/// A family with arguments as the user gave them, still to be broadcast: normal(X @ beta, sigma).
struct Source {
  std::shared_ptr<const Family> family;
  std::vector<Tensor> arguments;

  /// The shape that the arguments give a draw: their broadcast leading axes, then the event's.
  Shape shape() const;
  /// The distribution of `repeats` values of shape `full`, to which shape() broadcasts.
  Distribution expand(const Shape& full, std::size_t repeats) const;
};

/// The names of the built-in families.
std::vector<std::string> family_names();
/// Throws InputError for an unknown name, or if none of its forms takes that many arguments.
std::shared_ptr<const Family> find_family(std::string_view name, std::size_t argument_count);
/// Throws InputError for an unknown name, or for the wrong number or shapes of arguments.
Source make_source(std::string_view family, std::vector<Tensor> arguments);

/// Conditioned on a range. An empty bound is absent.
Source truncated(const Source& source, const Tensor& lower, const Tensor& upper);
/// Values beyond a bound are recorded as that bound.
Source censored(const Source& source, const Tensor& lower, const Tensor& upper);
/// A vector of independent draws, conditioned on increasing order.
Source ordered(const Source& source, const Tensor& lower, const Tensor& upper);
/// The improper density 1 on a range, which cannot be drawn from.
Source flat(const Tensor& lower, const Tensor& upper);

}  // namespace pushforward
