#include "mcmc/climb.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "mcmc/interruptible.hpp"
#include "numerics/lbfgs.hpp"
#include "pushforward/transport/affine_fit.hpp"

namespace pushforward {
namespace {

constexpr std::size_t kMostClimbingSteps = 100;
// In nats. The mass lies about half a nat per dimension below the mode.
constexpr double kNearEnough = 0.5;
constexpr double kNearEnoughPerDimension = 0.01;
// Once half of the searches have ended, the rest get this many times as long.
constexpr double kPatience = 1.5;
constexpr std::size_t kSecantsPerChain = 4;
// Secants of chains that end further below the best, in nats, describe some other place.
constexpr double kTrustedDeficit = 20;

// Searches that share their evaluations.
class Climbers {
 public:
  // Steps and their changes of gradient go to `secants`, in rows of one per chain.
  Climbers(const Start& start, std::size_t first, std::size_t count, TrainingSet& secants)
      : target_(*start.target),
        first_(first),
        width_(start.points.size()),
        secants_(secants),
        points_(count, start.points.dimension()),
        gradients_(count, start.points.dimension()),
        values_(count),
        secant_counts_(count) {
    const double tolerance = kNearEnough + kNearEnoughPerDimension * points_.dimension();
    for (std::size_t i = 0; i < count; ++i) {
      searches_.emplace_back(start.points.point(first + i), LbfgsOptions{.tolerance = tolerance});
    }
  }

  void run(std::size_t steps, const StopPoint& stop_point) {
    const std::unique_ptr<Evaluator> evaluator = target_.evaluator();
    for (std::size_t step = 1; step <= steps; ++step) {
      if (stop_point) stop_point();
      const std::size_t running = ask();
      if (running == 0) return;
      if (2 * running <= searches_.size()) steps = std::min<std::size_t>(steps, kPatience * step);
      evaluator->log_density(points_, values_, &gradients_);
      evaluations_ += running;
      for (std::size_t i = 0; i < searches_.size(); ++i) {
        if (!searches_[i].done()) tell(i);
      }
    }
  }

  const std::vector<Lbfgs>& searches() const { return searches_; }
  std::size_t evaluations() const { return evaluations_; }

 private:
  std::size_t ask() {
    std::size_t running = 0;
    for (std::size_t i = 0; i < searches_.size(); ++i) {
      const Lbfgs& search = searches_[i];
      running += !search.done();
      points_.set_point(i, search.done() ? search.best_point() : search.point());
      if (search.done() && target_.structure().black_box) {
        points_(i, 0) = std::numeric_limits<double>::quiet_NaN();
      }
    }
    return running;
  }

  void tell(std::size_t i) {
    Lbfgs& search = searches_[i];
    std::vector<double> slope = gradients_.point(i);
    for (double& component : slope) component = -component;
    for (const std::size_t j : target_.structure().discrete) slope[j] = 0;
    if (-values_[i] < search.best_value() && search.evaluations() > 0) record_secant(i, slope);
    search.tell(-values_[i], slope);
  }

  // Each secant is scaled to one unit of curvature, so that all count alike.
  void record_secant(std::size_t i, std::span<const double> slope) {
    const Lbfgs& search = searches_[i];
    const auto step = [&](std::size_t j) { return search.point()[j] - search.best_point()[j]; };
    const auto change = [&](std::size_t j) { return slope[j] - search.best_gradient()[j]; };
    double curvature = 0;
    for (std::size_t j = 0; j < slope.size(); ++j) curvature += step(j) * change(j);
    if (!(curvature > 0 && std::isnormal(curvature))) return;
    const std::size_t row = secant_counts_[i]++ % kSecantsPerChain;
    const std::size_t index = row * width_ + first_ + i;
    const double factor = (row % 2 == 0 ? 1 : -1) / std::sqrt(curvature);
    for (std::size_t j = 0; j < slope.size(); ++j) {
      secants_.draws(index, j) = factor * step(j);
      secants_.gradients(index, j) = -factor * change(j);
    }
    secants_.weights[index] = 1;
  }

  const Target& target_;
  std::size_t first_;
  std::size_t width_;
  TrainingSet& secants_;
  Batch points_;
  Batch gradients_;
  std::vector<double> values_;
  std::vector<std::size_t> secant_counts_;
  std::vector<Lbfgs> searches_;
  std::size_t evaluations_ = 0;
};

}  // namespace

bool climb(const RunPlan& plan, const Proceed& proceed, Start& start) {
  const std::size_t chains = start.points.size();
  const Batch rows(kSecantsPerChain * chains, start.points.dimension());
  TrainingSet secants{.draws = rows, .weights = std::vector(rows.size(), 0.0), .gradients = rows};
  const std::size_t team_size = plan.structure().black_box ? chains : kLanes;
  std::vector<Climbers> teams;
  for (std::size_t first = 0; first < chains; first += team_size) {
    teams.emplace_back(start, first, team_size, secants);
  }
  const std::size_t steps = std::min(kMostClimbingSteps, plan.max_evaluations / chains / 8);
  const auto run_team = [&](std::size_t t, const StopPoint& stop) { teams[t].run(steps, stop); };
  if (!interruptible_for(teams.size(), run_team, proceed)) return false;

  std::vector<double> depths;
  for (const Climbers& team : teams) {
    start.tally.evaluations += team.evaluations();
    for (const Lbfgs& search : team.searches()) {
      start.points.set_point(depths.size(), search.best_point());
      depths.push_back(search.best_value());
    }
  }
  const double trusted = *std::min_element(depths.begin(), depths.end()) + kTrustedDeficit +
                         static_cast<double>(rows.dimension());
  for (std::size_t i = 0; i < rows.size(); ++i) secants.weights[i] *= depths[i % chains] < trusted;
  if (std::reduce(secants.weights.begin(), secants.weights.end()) < 2) return true;
  const double work = plan.evaluation_work * static_cast<double>(start.tally.evaluations);
  start.map = fit_affine_map(secants, {.work = work, .separate = plan.structure().discrete});
  return true;
}

}  // namespace pushforward
