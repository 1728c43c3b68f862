#include "mcmc/climb.hpp"

#include <algorithm>
#include <cmath>

#include <numeric>

#include "mcmc/interruptible.hpp"

#include "mcmc/reference_density.hpp"
#include "numerics/lbfgs.hpp"
#include "pushforward/transport/affine.hpp"
#include "pushforward/transport/affine_fit.hpp"
#include "pushforward/transport/composed.hpp"

namespace pushforward {
namespace {

constexpr std::size_t kMostClimbingSteps = 100;
// A long climb shrinks a hierarchy's effects to nothing, where chains then linger.
constexpr std::size_t kMostStepsInAHierarchy = 10;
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
  // `points` are in the reference space of `map`. Steps and their changes of gradient go to
  // `secants`, in rows of one per chain.
  Climbers(const Target& target, const MapPointer& map, const Batch& points, std::size_t first,
           std::size_t count, TrainingSet& secants)
      : density_(target, map, true),
        first_(first),
        width_(points.size()),
        secants_(secants),
        blocks_(count / kLanes),
        secant_counts_(count) {
    for (ChainBlock& block : blocks_) {
      block.current = block.proposal = Location(points.dimension(), true);
    }
    const double tolerance = kNearEnough + kNearEnoughPerDimension * points.dimension();
    for (std::size_t i = 0; i < count; ++i) {
      searches_.emplace_back(points.point(first + i), LbfgsOptions{.tolerance = tolerance});
    }
  }

  void run(std::size_t steps, const StopPoint& stop_point) {
    density_.before_evaluation = stop_point;
    for (std::size_t step = 1; step <= steps; ++step) {
      const std::size_t running = ask();
      if (running == 0) return;
      if (2 * running <= searches_.size()) steps = std::min<std::size_t>(steps, kPatience * step);
      density_.evaluate(blocks_);
      for (std::size_t i = 0; i < searches_.size(); ++i) {
        if (!searches_[i].done()) tell(i);
      }
    }
  }

  const std::vector<Lbfgs>& searches() const { return searches_; }
  void add_tallies_to(Tally& total) const {
    for (const ChainBlock& block : blocks_) total.add(block.tally);
  }

 private:
  std::size_t ask() {
    std::size_t running = 0;
    for (std::size_t i = 0; i < searches_.size(); ++i) {
      ChainBlock& block = blocks_[i / kLanes];
      const std::vector<double>& point = searches_[i].point();
      const std::span<Lanes> position = block.proposal.position();
      for (std::size_t j = 0; j < point.size(); ++j) position[j][i % kLanes] = point[j];
      block.asking[i % kLanes] = !searches_[i].done();
      running += !searches_[i].done();
    }
    return running;
  }

  void tell(std::size_t i) {
    Lbfgs& search = searches_[i];
    Location& found = blocks_[i / kLanes].proposal;
    const double depth = -found.log_density(i % kLanes);
    slope_.clear();
    for (const Lanes& component : found.gradient()) slope_.push_back(-component[i % kLanes]);
    if (depth < search.best_value() && search.evaluations() > 0) record_secant(i, slope_);
    search.tell(depth, slope_);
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

  ReferenceDensity density_;
  std::size_t first_;
  std::size_t width_;
  TrainingSet& secants_;
  std::vector<ChainBlock> blocks_;
  std::vector<double> slope_;
  std::vector<std::size_t> secant_counts_;
  std::vector<Lbfgs> searches_;
};

}  // namespace

bool climb(const RunPlan& plan, const Proceed& proceed, Start& start) {
  const std::size_t chains = start.points.size();
  const Batch rows(kSecantsPerChain * chains, start.points.dimension());
  TrainingSet secants{.draws = rows, .weights = std::vector(rows.size(), 0.0), .gradients = rows};
  const std::size_t team_size = plan.structure().black_box ? chains : kLanes;
  const MapPointer map = start.map ? start.map : identity_map(rows.dimension());
  Batch points = start.points;
  map_forward(*map, points);
  std::vector<Climbers> teams;
  for (std::size_t first = 0; first < chains; first += team_size) {
    teams.emplace_back(*start.target, map, points, first, team_size, secants);
  }
  const std::size_t steps = std::min(
      plan.structure().hyperparameters.empty() ? kMostClimbingSteps : kMostStepsInAHierarchy,
      plan.max_evaluations / chains / 8);
  const auto run_team = [&](std::size_t t, const StopPoint& stop) { teams[t].run(steps, stop); };
  if (!interruptible_for(teams.size(), run_team, proceed)) return false;

  std::vector<double> depths;
  for (const Climbers& team : teams) {
    team.add_tallies_to(start.tally);
    for (const Lbfgs& search : team.searches()) {
      points.set_point(depths.size(), search.best_point());
      depths.push_back(search.best_value());
    }
  }
  map_inverse(*map, points);
  start.points = std::move(points);
  const double trusted = *std::min_element(depths.begin(), depths.end()) + kTrustedDeficit +
                         static_cast<double>(rows.dimension());
  for (std::size_t i = 0; i < rows.size(); ++i) secants.weights[i] *= depths[i % chains] < trusted;
  if (std::reduce(secants.weights.begin(), secants.weights.end()) < 2) return true;
  const double work = plan.evaluation_work * static_cast<double>(start.tally.evaluations);
  const MapPointer layer =
      fit_affine_map(secants, {.work = work, .separate = plan.structure().discrete});
  start.map = start.map ? compose({start.map, layer}) : layer;
  return true;
}

}  // namespace pushforward
