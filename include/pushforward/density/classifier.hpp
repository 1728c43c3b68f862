#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "pushforward/numerics/archive.hpp"
#include "pushforward/numerics/batch.hpp"
#include "pushforward/numerics/random.hpp"

namespace pushforward {

/// Points with a non-negative weight each, on any scale.
struct Examples {
  Examples() = default;
  /// Equally weighted.
  explicit Examples(Batch equal) : points(std::move(equal)), weights(points.size(), 1) {}
  Examples(Batch some, std::vector<double> their_weights)
      : points(std::move(some)), weights(std::move(their_weights)) {}

  std::size_t size() const { return points.size(); }
  void append(const Examples& more);
  Examples select(std::span<const std::size_t> indices) const;
  /// At most `count` of them, chosen at random and kept in order.
  Examples subsample(std::size_t count, Random random) const;
  /// The weighted mean of one value per point.
  double mean(std::span<const double> values) const;

  Batch points;
  std::vector<double> weights;
};

/// Examples of two distributions, P and Q, which count equally whatever their numbers.
struct Contest {
  const Examples& positives;
  const Examples& negatives;
};

/// c(x), an estimate of log dP/dQ. Immutable.
class Classifier {
 public:
  virtual ~Classifier() = default;

  /// One value per point, which does not depend on the other points.
  virtual std::vector<double> logits(const Batch& points) const = 0;
  /// Holds the text "kind", by which load_classifier finds its reader. A classifier that is the
  /// user's own code cannot be saved: it throws InputError.
  virtual Archive save() const;
};

using ClassifierPointer = std::shared_ptr<const Classifier>;

/// Checks what it reads, and throws InputError.
ClassifierPointer load_classifier(const Archive& archive, std::size_t dimension);

/// Asked many times a second, from any thread. False means stop, and hand back the best so far.
using KeepGoing = std::function<bool()>;

/// Minimises the logistic loss on `train`, for as long as that on `held_out` falls.
using Learner = std::function<ClassifierPointer(const Contest& train, const Contest& held_out,
                                                Random random, const KeepGoing& keep_going)>;

struct TreeOptions {
  std::size_t max_trees = 300;
  /// From 1 to 8.
  std::size_t depth = 8;
  double learning_rate = 0.4;
};

/// Gradient-boosted oblivious trees. They are invariant to increasing maps of each coordinate.
Learner tree_learner(const TreeOptions& options = {});

struct NetworkOptions {
  /// The width of each layer of ReLU units.
  std::vector<std::size_t> hidden = {32, 32};
  std::size_t max_epochs = 200;
  double learning_rate = 0.01;
};

/// A small network on standardised coordinates.
Learner network_learner(const NetworkOptions& options = {});

}  // namespace pushforward
