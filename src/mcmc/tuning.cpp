#include "mcmc/tuning.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "mcmc/leapfrog.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

constexpr double kHamiltonianAcceptance = 0.85;
// Roberts, Gelman and Gilks (1997), for many dimensions and for one.
constexpr double kWalkAcceptance = 0.234;
constexpr double kWalkAcceptanceOnALine = 0.44;
constexpr double kWalkScale = 2.38;
constexpr double kFirstStep = 0.6;
constexpr double kShortestStep = 1e-300;
// The share of a Newton step by which the first leg under a map moves the step.
constexpr double kFirstGain = 0.7;
// A chain that accepts less than this is stuck, and its own step shrinks by this factor.
constexpr double kStuckAcceptance = 0.01;
constexpr double kStuckShrinkage = 0.4;

// A quarter turn gives an independent draw. A little more makes up for rejections.
constexpr double kBestAngle = 1.8;
constexpr double kMostStepsWhileLearning = 8;
// Trajectories longer than this cross a space that the map has not tamed, where NUTS does better.
constexpr double kMostHamiltonianSteps = 32;
constexpr std::size_t kDeepestNuts = 10;

}  // namespace

Tuning::Tuning(const RunPlan& plan)
    : plan_(&plan),
      step_(kFirstStep),
      duration_(kBestAngle),
      wanted_acceptance_(kHamiltonianAcceptance),
      step_factors_(plan.warmup_chains, 1.0) {
  if (plan.uses_gradients) return;
  const auto dimension = static_cast<double>(plan.structure().dimension);
  step_ = kWalkScale / std::sqrt(dimension);
  wanted_acceptance_ = std::lerp(kWalkAcceptance, kWalkAcceptanceOnALine, 1 / dimension);
}

Method Tuning::method() const {
  if (plan_->method != Method::kAuto) return plan_->method;
  return steps() <= kMostHamiltonianSteps ? Method::kHamiltonian : Method::kNuts;
}

std::vector<Kernel> Tuning::kernels(bool learning) const {
  if (plan_->options.proposal && !learning) return {CustomProposal{plan_->options.proposal}};
  if (!plan_->learns_map) return {CustomProposal{plan_->options.proposal}};
  if (plan_->method == Method::kMetropolis) return {RandomWalk{step_}};
  if (plan_->method == Method::kTransport) return {DelayedRejection{.second = {step_}}};

  std::vector<Kernel> kernels;
  const std::vector<std::size_t>& discrete = plan_->structure().discrete;
  if (!discrete.empty()) kernels.emplace_back(CoordinateSweep{discrete});
  // No one transition may take much of a small budget.
  const std::size_t affordable =
      std::max<std::size_t>(plan_->max_evaluations / plan_->warmup_chains / 64, 1);
  const std::size_t depth = std::min<std::size_t>(kDeepestNuts, std::bit_width(affordable));
  if (learning || method() == Method::kHamiltonian) {
    const double most =
        learning ? std::min<double>(kMostStepsWhileLearning * patience_, affordable) : 1 << depth;
    kernels.emplace_back(
        Hamiltonian{step_, std::clamp(steps(), 1.0, std::min(most, 1.0 * (1 << depth)))});
  } else {
    kernels.emplace_back(Nuts{step_, depth});
  }
  return kernels;
}

void Tuning::adapt_step(const Trace& leg) {
  double sum = 0;
  double count = 0;
  for (std::size_t chain = 0; chain < leg.width; ++chain) {
    double own = 0;
    for (std::size_t i = chain; i < leg.statistics.size(); i += leg.width) {
      own += leg.statistics(i, kAcceptance) / leg.rows();
      // Delayed rejection says nothing about its random walk when its first try succeeds.
      if (plan_->method == Method::kTransport && leg.statistics(i, kStepCount) < 2) continue;
      sum += leg.statistics(i, kAcceptance);
      ++count;
    }
    if (!plan_->uses_gradients) continue;
    double& factor = step_factors_[chain];
    factor =
        std::clamp(own < kStuckAcceptance ? factor * kStuckShrinkage : factor / kStuckShrinkage,
                   kShortestStep, 1.0);
  }
  if (count == 0) return;
  // Rejections of a trajectory grow as the square of its step; a walk's acceptance falls as fast.
  const double slope = 2 * std::min(wanted_acceptance_, 1 - wanted_acceptance_);
  evidence_ += count;
  const double change = (sum / count - wanted_acceptance_) / slope;
  const double gain = std::min(kFirstGain, 1.5 * count / evidence_);
  step_ *= std::exp(std::clamp(gain * change, -1.5, 1.0));
  // While every proposal fails, or none does, the search for the right scale is still on.
  if (sum / count < wanted_acceptance_ / 4 || sum / count > 1 - (1 - wanted_acceptance_) / 10)
    evidence_ = count;
  step_ =
      std::clamp(step_, kShortestStep, plan_->uses_gradients ? kLongestStep : 1 / kShortestStep);
}

void Tuning::adapt_length(const Trace& window, std::size_t thin, const WindowMixing& mixing) {
  if (!plan_->uses_gradients) return;
  double acceptance = 0;
  double travelled = 0;
  const auto count = static_cast<double>(window.statistics.size());
  for (std::size_t i = 0; i < window.statistics.size(); ++i) {
    acceptance += window.statistics(i, kAcceptance) / count;
    travelled += window.statistics(i, kStepSize) * window.statistics(i, kStepCount) / count;
  }
  // The slowest coordinate's autocorrelation is about 1 - a + a cos(angle), at acceptance rate a.
  double rho = mixing.autocorrelation;
  if (thin > 1) rho = std::pow(std::max(rho, 0.0), 1.0 / thin);
  const double angle = std::acos(std::clamp(1 - (1 - rho) / std::max(acceptance, 0.1), -1.0, 1.0));
  const double wanted = travelled * kBestAngle / std::max(angle, 0.05);
  duration_ = std::max(kBestAngle, wanted);
}

void Tuning::follow(const Lesson& lesson) {
  evidence_ = 0;
  if (!plan_->uses_gradients) {
    if (lesson.gain() > 1.5) step_ = kWalkScale / std::sqrt(plan_->structure().dimension);
    return;
  }
  const double easing = lesson.before.steepness / lesson.after.steepness;
  if (std::isnormal(easing))
    step_ = std::clamp(step_ * easing, kShortestStep, std::max(step_, 1.0));
  const double natural = kBestAngle * lesson.after.width;
  duration_ =
      std::clamp(duration_ * lesson.after.width / lesson.before.width, kBestAngle, 1.5 * natural);
  if (lesson.gain() < 1.5) patience_ *= 1.5;
}

void Tuning::take_more_care() {
  wanted_acceptance_ = 1 - (1 - wanted_acceptance_) / 2.5;
  step_ *= 0.65;
  evidence_ = 0;
}

Archive Tuning::save() const {
  Archive archive;
  archive.put("settings", {step_, duration_, wanted_acceptance_, evidence_, patience_});
  archive.put("step_factors", step_factors_);
  return archive;
}

Tuning::Tuning(const RunPlan& plan, const Archive& archive)
    : plan_(&plan), step_factors_(archive.numbers("step_factors", plan.warmup_chains)) {
  const std::vector<double> settings = archive.numbers("settings", 5);
  const auto usable = [](double value) { return value >= 0 && std::isfinite(value); };
  if (!std::all_of(settings.begin(), settings.end(), usable)) {
    throw InputError("the stored settings of the kernels are not positive numbers");
  }
  step_ = settings[0];
  duration_ = settings[1];
  wanted_acceptance_ = settings[2];
  evidence_ = settings[3];
  patience_ = settings[4];
}

}  // namespace pushforward
