#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <span>
#include <vector>

#include "pushforward/numerics/matrix.hpp"
#include "pushforward/numerics/random.hpp"

namespace pushforward {

struct EvolutionOptions {
  /// The standard deviation of the first points around the start.
  double step = 0.5;
  std::size_t max_evaluations = 10'000;
  /// Stop when the values of three generations running each span less than this.
  double tolerance = 1e-10;
};

/// Minimisation without derivatives, by the covariance matrix adaptation evolution strategy
/// (Hansen, arXiv 1604.00772, without negative weights). It uses only the order of the values, so
/// steps, kinks and noise do it no harm. A generation fills whole blocks of kLanes.
class Evolution {
 public:
  enum class State : std::uint8_t { kRunning, kConverged, kOutOfEvaluations };

  Evolution(std::vector<double> start, Random random, EvolutionOptions options = {});

  /// Until done(), tell() it the value at each row of points(). NaN counts as +inf.
  const Matrix& points() const { return points_; }
  void tell(std::span<const double> values);
  bool done() const { return state_ != State::kRunning; }

  State state() const { return state_; }
  const std::vector<double>& best_point() const { return best_; }
  double best_value() const { return best_value_; }
  std::size_t evaluations() const { return evaluations_; }

 private:
  void draw_generation();
  void adapt(std::span<const std::size_t> order);
  /// False if the covariance has lost its rank to rounding.
  bool take_root();

  EvolutionOptions options_;
  Random random_;
  State state_ = State::kRunning;
  std::size_t evaluations_ = 0;
  std::size_t quiet_generations_ = 0;
  std::vector<double> best_;
  double best_value_ = std::numeric_limits<double>::infinity();

  /// Of the better half of a generation, best first, and their effective number.
  std::vector<double> weights_;
  double parents_ = 0;

  /// points = mean + step × moves, and moves = scores × root, the covariance's symmetric root.
  std::vector<double> mean_;
  double step_;
  Matrix covariance_;
  Matrix root_;
  Matrix scores_;
  Matrix moves_;
  Matrix points_;
  /// Fading sums of the mean's scores and of its moves.
  std::vector<double> score_path_;
  std::vector<double> move_path_;
};

}  // namespace pushforward
