#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "pushforward/numerics/batch.hpp"
#include "pushforward/numerics/random.hpp"
#include "pushforward/target/data.hpp"
#include "pushforward/target/draws.hpp"

namespace pushforward {

/// What a Simulator tells an algorithm about itself. A point has one real coordinate, without
/// bounds, for each entry of `bounded`.
struct Experiment {
  std::vector<Variable> parameters;
  /// The coordinate passes through exp or the like, so its natural unit is 1 whatever the data's.
  std::vector<bool> bounded;
  std::vector<double> start;
  /// A simulation generates these arrays, flat and one after the other. NaN marks a missing value.
  Data measured;
  /// What the simulations take as given, such as covariates.
  Data inputs;
  /// With the noise held fixed, a simulation is differentiable in the point.
  bool pathwise = false;
  /// Several Runners may work at once.
  bool concurrent = true;
};

/// A family of distributions that can only be drawn from: to calibration what a Target is to a
/// sampler. Immutable.
class Simulator {
 public:
  /// Owns the memory for kLanes simulations. Each takes a lane of `points` and an entry of `noise`,
  /// and depends on nothing else. Lanes past noise.size() are idle, and give anything.
  class Runner {
   public:
    virtual ~Runner() = default;
    /// It lasts until the next call. A simulation that fails is NaN.
    virtual std::span<const Lanes> generate(std::span<const Lanes> points,
                                            std::span<const Random> noise) = 0;
    /// The gradient of adjoint · generate(points, noise). Only for a pathwise Experiment.
    virtual std::span<const Lanes> pull_back(std::span<const Lanes> points,
                                             std::span<const Random> noise,
                                             std::span<const Lanes> adjoint);
  };

  virtual ~Simulator() = default;
  virtual const Experiment& experiment() const = 0;
  /// The simulator must outlive it.
  virtual std::unique_ptr<Runner> runner() const = 0;
  /// The elements of the parameters at each point.
  virtual Batch values(const Batch& points) const = 0;
};

/// A parameter of a user's simulator. Neighbours of one name form a vector.
struct SimulatorParameter {
  std::string name;
  double lower = -std::numeric_limits<double>::infinity();
  double upper = std::numeric_limits<double>::infinity();
  /// A first guess. Left out, it is midway between the bounds, 1 from the only bound, or 0.
  std::optional<double> start;
};

/// Fills `generated` with one simulation of the measured arrays, flat and in the order of their
/// names, or with NaN if it fails. All of its randomness should follow from `seed`.
using SimulatorFunction = std::function<void(std::span<const double> parameters, std::uint64_t seed,
                                             std::span<double> generated)>;

/// The function is never called from two threads at once unless `concurrent`. Throws InputError for
/// unusable parameters.
std::unique_ptr<const Simulator> external_simulator(
    SimulatorFunction function, const std::vector<SimulatorParameter>& parameters, Data measured,
    bool concurrent = false);

}  // namespace pushforward
