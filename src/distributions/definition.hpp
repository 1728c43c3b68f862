#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "distributions/formulas.hpp"

namespace pushforward::formulas {

using Tensors = std::vector<Tensor>;

/// A function of some Tensors, written with a name for each: [](In x, In rate) { ... }.
template <typename Result>
class Formula {
 public:
  Formula() = default;
  template <typename Function>
  Formula(Function function) requires(!std::is_same_v<Function, Formula>) {
    if constexpr (std::is_invocable_v<Function, const Tensors&>) {
      function_ = std::move(function);
    } else {
      function_ = spread(+function);
    }
  }

  explicit operator bool() const { return static_cast<bool>(function_); }
  /// Its value at `leading` followed by `arguments`.
  Result operator()(Tensors leading, std::span<const Tensor> arguments) const {
    leading.insert(leading.end(), arguments.begin(), arguments.end());
    return function_(leading);
  }

 private:
  template <typename... Ins>
  static auto spread(Result (*function)(Ins...)) {
    return [function](const Tensors& x) {
      return [&]<std::size_t... kIndex>(std::index_sequence<kIndex...>) {
        return function(x.at(kIndex)...);
      }
      (std::index_sequence_for<Ins...>());
    };
  }

  std::function<Result(const Tensors&)> function_;
};

/// What an argument must be. It gives the argument's rank and its Requirements.
enum Domain {
  kReal,
  kPositive,
  kNonNegative,
  kProbability,
  kInteger,
  kNatural,
  kDimension,  ///< A constant that gives the length of a draw's axes.
  kRealVector,
  kLocationVector,  ///< A scalar may stand for all its elements.
  kPositiveVector,
  kIncreasingVector,
  kSimplex,
  kCovariance,
  kCholeskyFactor,
};

struct Parameter {
  std::string_view name;
  Domain domain;
};

std::size_t rank_of(Domain domain);
void add_requirements(const Parameter& parameter, In value, std::vector<Requirement>& requirements);

/// A LocationScale whose standard distribution is still to be broadcast.
struct Standardised {
  Tensor location;
  Tensor scale;
  Source standard;
  bool exponentiated = false;
  bool symmetric = false;
};

/// A family. Each formula takes the values that its comment names, then the arguments.
struct Definition {
  std::string name;
  /// Tells apart the forms of one name, which differ in their number of arguments.
  std::string form;
  std::vector<Parameter> parameters;
  /// Each axis of a draw is as long as the axes of the arguments that are not scalars.
  std::size_t event_rank = 0;
  /// Left out, it is the real line.
  Formula<Support> support;
  /// A condition that ties arguments together.
  Formula<Requirement> requirement;
  /// (x).
  Formula<Tensor> log_density;
  /// (x), for an x in the support and below its upper bound.
  Formula<Tensor> log_cdf;
  Formula<Tensor> log_ccdf;
  /// (log p, log(1 - p)). Left out, the CDF is inverted numerically.
  Formula<Tensor> quantile;
  /// (u), a uniform for each element. Left out, it is the quantile formula at u. A family with
  /// neither is improper.
  Formula<Tensor> draw;
  Formula<Standardised> standardised;
};

/// `own`, with each formula that it leaves out taken from `base`, at the arguments `to_base` gives.
Definition reparameterised(const Definition& base, const Formula<Tensors>& to_base, Definition own);

/// The Family that a Definition describes.
class DefinedFamily final : public Family {
 public:
  explicit DefinedFamily(Definition definition) : definition_(std::move(definition)) {}
  const Definition& definition() const { return definition_; }

  std::string name() const override;
  std::vector<Family::Parameter> parameters() const override;
  Shape event_shape(std::span<const Tensor> arguments) const override;
  std::size_t open_rank() const override;
  bool proper() const override { return definition_.draw || definition_.quantile; }
  Support support(const Distribution& self) const override;
  std::vector<Requirement> requirements(const Distribution& self) const override;
  Tensor log_density(const Distribution& self, In x) const override;
  Tensor draw(const Distribution& self) const override;
  Tensor log_cdf(const Distribution& self, In x) const override;
  Tensor log_ccdf(const Distribution& self, In x) const override;
  Tensor quantile_of_logs(const Distribution& self, In log_p, In log_q) const override;
  std::optional<LocationScale> location_scale(const Distribution& self) const override;

 private:
  Definition definition_;
};

// The built-in families: one function for each file in families/.
std::vector<Definition> real_families();
std::vector<Definition> positive_families();
std::vector<Definition> bounded_families();
std::vector<Definition> count_families();
std::vector<Definition> choice_families();
std::vector<Definition> multivariate_families();

}  // namespace pushforward::formulas
