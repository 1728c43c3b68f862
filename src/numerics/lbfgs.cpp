#include "numerics/lbfgs.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace pushforward {
namespace {

constexpr std::size_t kRememberedSteps = 20;
constexpr std::size_t kMostBacktracks = 40;
// Armijo's share of the promised decrease that a step must deliver.
constexpr double kSufficientDecrease = 1e-4;

double inner(std::span<const double> a, std::span<const double> b) {
  return std::transform_reduce(a.begin(), a.end(), b.begin(), 0.0);
}

std::vector<double> plus_multiple(std::vector<double> y, double a, const std::vector<double>& x) {
  for (std::size_t i = 0; i < y.size(); ++i) y[i] += a * x[i];
  return y;
}

}  // namespace

Lbfgs::Lbfgs(std::vector<double> start, LbfgsOptions options)
    : options_(std::move(options)), best_(start), trial_(std::move(start)) {}

void Lbfgs::tell(double value, std::span<const double> gradient) {
  const bool finite = std::isfinite(value + inner(gradient, gradient));
  if (finite && value <= value_ - kSufficientDecrease * length_ * slope_) {
    accept(value, {gradient.begin(), gradient.end()});
  } else if (quiet_steps_ > 0) {
    state_ = State::kConverged;
  } else if (evaluations_ == 0 || ++backtracks_ > kMostBacktracks) {
    state_ = State::kNoDescent;
  } else {
    shorten(finite ? value : std::numeric_limits<double>::infinity());
  }
  if (++evaluations_ >= options_.max_evaluations && !done()) state_ = State::kOutOfEvaluations;
  trial_ = done() ? best_ : plus_multiple(best_, -length_, ascent_);
}

void Lbfgs::accept(double value, std::vector<double> gradient) {
  if (evaluations_ > 0) {
    learn(plus_multiple(trial_, -1, best_), plus_multiple(gradient, -1, gradient_));
  } else if (!options_.precondition) {
    scale_ = 1 / std::max(1.0, std::sqrt(inner(gradient, gradient)));  // A first step of length 1.
  }
  best_ = trial_;
  value_ = value;
  gradient_ = std::move(gradient);
  ascent_ = inverse_hessian_times(gradient_);
  slope_ = inner(ascent_, gradient_);
  length_ = 1;
  backtracks_ = 0;
  quiet_steps_ = slope_ / 2 < options_.tolerance ? quiet_steps_ + 1 : 0;
  if (quiet_steps_ == 2) state_ = State::kConverged;
}

// Goes to the least of the parabola through what is known, within reason.
void Lbfgs::shorten(double value) {
  const double promised = slope_ * length_;
  length_ *= std::fmin(std::fmax(promised / (2 * (value - value_ + promised)), 0.1), 0.5);
}

void Lbfgs::learn(std::vector<double> step, std::vector<double> gradient_change) {
  const double curvature = inner(step, gradient_change);
  if (!(curvature > 0)) {
    // The function is concave here, so what was learned elsewhere only shortens the steps.
    pairs_.clear();
    scale_ *= 2;
    return;
  }
  scale_ = curvature / inner(gradient_change, preconditioned(gradient_change));
  if (pairs_.size() == kRememberedSteps) pairs_.pop_front();
  pairs_.push_back({std::move(step), std::move(gradient_change), curvature});
}

std::vector<double> Lbfgs::preconditioned(std::vector<double> v) const {
  if (options_.precondition) options_.precondition(v);
  return v;
}

// The two-loop recursion.
std::vector<double> Lbfgs::inverse_hessian_times(std::vector<double> v) const {
  std::vector<double> shares(pairs_.size());
  for (std::size_t k = pairs_.size(); k-- > 0;) {
    shares[k] = inner(pairs_[k].step, v) / pairs_[k].curvature;
    v = plus_multiple(std::move(v), -shares[k], pairs_[k].gradient_change);
  }
  v = preconditioned(std::move(v));
  for (double& element : v) element *= scale_;
  for (std::size_t k = 0; k < pairs_.size(); ++k) {
    const double share = shares[k] - inner(pairs_[k].gradient_change, v) / pairs_[k].curvature;
    v = plus_multiple(std::move(v), share, pairs_[k].step);
  }
  return v;
}

Lbfgs minimize(const Objective& objective, std::vector<double> start, LbfgsOptions options) {
  std::vector<double> gradient(start.size());
  Lbfgs search(std::move(start), std::move(options));
  while (!search.done()) {
    const double value = objective(search.point(), gradient);
    search.tell(value, gradient);
  }
  return search;
}

}  // namespace pushforward
