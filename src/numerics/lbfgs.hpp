#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <limits>
#include <span>
#include <vector>

namespace pushforward {

struct LbfgsOptions {
  std::size_t max_evaluations = 1000;
  /// Stop when the quadratic model has promised less than this decrease twice running.
  double tolerance = 1e-10;
  /// Multiplies a vector, in place, by a guess at the inverse Hessian. Empty means the identity.
  std::function<void(std::span<double>)> precondition;
};

/// Minimisation by limited-memory BFGS (Nocedal, 1980) with a backtracking line search. It asks for
/// one point at a time, so that many searches can share a batch.
class Lbfgs {
 public:
  enum class State : std::uint8_t { kRunning, kConverged, kOutOfEvaluations, kNoDescent };

  explicit Lbfgs(std::vector<double> start, LbfgsOptions options = {});

  /// Until done(), tell() it the value and gradient at point(). If either is not finite, it
  /// shortens the step.
  const std::vector<double>& point() const { return trial_; }
  void tell(double value, std::span<const double> gradient);
  bool done() const { return state_ != State::kRunning; }

  State state() const { return state_; }
  const std::vector<double>& best_point() const { return best_; }
  double best_value() const { return value_; }
  const std::vector<double>& best_gradient() const { return gradient_; }
  std::size_t evaluations() const { return evaluations_; }

 private:
  struct Pair {
    std::vector<double> step;
    std::vector<double> gradient_change;
    double curvature;
  };

  void accept(double value, std::vector<double> gradient);
  void shorten(double value);
  void learn(std::vector<double> step, std::vector<double> gradient_change);
  std::vector<double> preconditioned(std::vector<double> v) const;
  std::vector<double> inverse_hessian_times(std::vector<double> v) const;

  LbfgsOptions options_;
  State state_ = State::kRunning;
  std::size_t evaluations_ = 0;
  std::vector<double> best_;
  double value_ = std::numeric_limits<double>::infinity();
  std::vector<double> gradient_;

  std::deque<Pair> pairs_;
  double scale_ = 1;
  std::size_t quiet_steps_ = 0;

  /// trial = best - length × ascent, along which the value starts to fall at this slope.
  std::vector<double> trial_;
  std::vector<double> ascent_;
  double slope_ = 0;
  double length_ = 0;
  std::size_t backtracks_ = 0;
};

/// Returns the value at `x` and fills `gradient`.
using Objective = std::function<double(std::span<const double> x, std::span<double> gradient)>;

/// Runs one search to its end.
Lbfgs minimize(const Objective& objective, std::vector<double> start, LbfgsOptions options = {});

}  // namespace pushforward
