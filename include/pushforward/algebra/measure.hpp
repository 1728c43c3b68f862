#pragma once

#include <concepts>
#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "pushforward/algebra/value.hpp"
#include "pushforward/model/simulate.hpp"

/// Measures, maps and kernels as values. Their functions are traced: each runs once, on symbolic
/// Tensors, to build the graph that a model's text builds too. Mistakes throw InputError.
namespace pushforward {

class MarkovKernel;
class Measure;
class Narration;
struct Source;

/// The most elements in one array: positions in the graph have 32 bits.
inline constexpr std::size_t kLargestVariable = 100'000'000;

/// index(), which also refuses a draw that counts from 1, as categorical's do, for a position.
Tensor index_from_zero(const Tensor& array, std::span<const Tensor> subscripts);

/// Draws from measures, one after another, in a function that defines a measure.
class Narrator {
 public:
  explicit Narrator(std::shared_ptr<Narration> narration) : narration_(std::move(narration)) {}

  Value operator()(const Measure& measure) const;
  /// Draws from measure.named(name).
  Value operator()(const std::string& name, const Measure& measure) const;
  /// Adds the sum of `terms` to the log density.
  void factor(const Tensor& terms) const;

 private:
  std::shared_ptr<Narration> narration_;
};

/// A mean and its Monte Carlo standard error, element by element.
struct Estimate {
  Array mean;
  Array error;
};

/// A probability measure. Immutable, and cheap to copy.
class Measure {
 public:
  using Map = std::function<Value(const Value&)>;

  /// The law of what `story` returns.
  explicit Measure(std::function<Value(const Narrator& draw)> story);
  /// Independent draws from a distribution, in a shape to which the source's own broadcasts.
  Measure(const Source& source, const Shape& shape);

  /// The law of map(x): the pushforward.
  Measure map(Map map) const;
  /// The law of y ~ kernel(x).
  Measure flatmap(const MarkovKernel& kernel) const;
  /// The first `length` states of the Markov chain that starts here, along a new first axis.
  Measure chain(const MarkovKernel& step, std::size_t length) const;
  /// `count` independent copies, along a new first axis.
  Measure iid(std::size_t count) const;

  /// The same measure, whose value is now a variable that can be observed and is reported. Each
  /// enclosing chain() or iid() gives it a leading axis. With `element` it is only that 0-based
  /// part of the variable, as in a loop.
  Measure named(std::string name, std::vector<std::size_t> element = {}) const;
  /// The law given the values of some named variables. NaN marks a missing element.
  Measure condition(Data observations) const;

  /// One chain of draws, in variables named as by Value::leaves("value"). They are independent,
  /// unless the measure is conditioned: then they come from sample() of its posterior, and Error is
  /// thrown if that run cannot be trusted.
  Draws sample(const SimulateOptions& options) const;
  /// The mean of map(x), which is one Tensor, from draws as sample() makes them.
  Estimate expect(Map map, const SimulateOptions& options) const;
  /// The log density at each point, or for a discrete measure the log mass. Axes ahead of the
  /// measure's own count the points. Each random variable must follow from the point through
  /// invertible element-wise maps, or else be one of a few finite choices, which are summed over.
  Array log_density(const Array& points) const;
  /// The same for tuples and records, whose parts are named as by Value::leaves("value").
  Array log_density(const Data& points) const;

  /// How it is drawn: defined in the algebra's own sources.
  struct Recipe;
  explicit Measure(Recipe recipe);
  const Recipe& recipe() const { return *recipe_; }

 private:
  std::shared_ptr<const Recipe> recipe_;
};

/// A function from a point to a measure. Any such callable converts to one.
class MarkovKernel {
 public:
  template <std::invocable<const Value&> Function>
  requires(!std::same_as<Function, MarkovKernel>) MarkovKernel(Function function)
      : function_(std::move(function)) {}

  Measure operator()(const Value& point) const { return function_(point); }

  /// This kernel, and then `next`.
  MarkovKernel then(const MarkovKernel& next) const;
  /// This kernel, `steps` times over.
  MarkovKernel iterate(std::size_t steps) const;
  /// The kernel that moves x by moving r = forward(x) with this one, and gives inverse(r').
  MarkovKernel through(Measure::Map forward, Measure::Map inverse) const;

 private:
  std::function<Measure(const Value&)> function_;
};

/// A built-in distribution by name. families.hpp has a function for each.
Measure distribution(std::string_view family, std::vector<Tensor> arguments);
/// All the mass at one point.
Measure dirac(Value point);
/// Independent draws, as a tuple.
Measure product(std::vector<Measure> factors);
/// Independent draws, as a record. Each is named by its key.
Measure product(const std::vector<std::pair<std::string, Measure>>& factors);

// These modify a distribution as their namesakes in the language do. An empty bound is absent.
Measure truncated(const Measure& source, const Tensor& lower, const Tensor& upper = {});
Measure censored(const Measure& source, const Tensor& lower, const Tensor& upper = {});
Measure ordered(const Measure& source, const Tensor& lower = {}, const Tensor& upper = {});
/// The language's `param`: flat in inference, fitted by optimisation and calibration, and read from
/// the data in simulation.
Measure parameter(std::string name, const Shape& shape = {}, const Tensor& lower = {},
                  const Tensor& upper = {});

/// The measure as a model, for Model's constructor. Its named variables are observed where the data
/// has them; data that has none of them is an error.
Storyteller storyteller(Measure measure);
/// The same for a measure that depends on the data.
Storyteller storyteller(std::function<Measure(const Data&)> measure_of);

}  // namespace pushforward
