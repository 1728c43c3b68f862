#include "estimators/calibration_search.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "numerics/evolution.hpp"
#include "numerics/lbfgs.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward {
namespace {

constexpr int kSmallestPower = -7;
constexpr std::size_t kPowersTried = 3 * kLanes;
constexpr double kClearOfNoise = 10;
/// Within a factor of 10 of this step, the unit stays 1.
constexpr double kPlainStep = 0.3;
constexpr std::array kScatterRadii{0.5, 1.0, 0.5, 2.0};
constexpr std::size_t kScatteredPerStart = 8;
/// A run of the evolution strategy explores as much as this many descents.
constexpr std::size_t kStartsPerEvolution = 4;
// The search need only reach the right valley. Chance alone makes the distance of order 1.
constexpr double kDescentTolerance = 0.05;
constexpr double kEvolutionTolerance = 2;
constexpr std::size_t kDescentSteps = 30;
constexpr std::size_t kDescentStepsPerCoordinate = 5;
constexpr std::size_t kEvolutionPointsPerCoordinate = 80;

struct Visited {
  double distance;
  std::vector<double> point;
};

/// Best first, without those that failed.
std::vector<std::vector<double>> ranked(std::vector<Visited> visited) {
  std::erase_if(visited, [](const Visited& x) { return !std::isfinite(x.distance); });
  std::stable_sort(visited.begin(), visited.end(),
                   [](const Visited& a, const Visited& b) { return a.distance < b.distance; });
  std::vector<std::vector<double>> points;
  points.reserve(visited.size());
  for (Visited& x : visited) points.push_back(std::move(x.point));
  return points;
}

/// origin + units × row, for each row.
Matrix from_units(Matrix rows, std::span<const double> origin, std::span<const double> units) {
  for (std::size_t i = 0; i < rows.rows(); ++i) {
    for (std::size_t j = 0; j < units.size(); ++j) rows(i, j) = origin[j] + units[j] * rows(i, j);
  }
  return rows;
}

/// All descents share their batches.
std::vector<Visited> descend_pathwise(Discrepancy& discrepancy, const SearchPlan& plan,
                                      const std::vector<std::vector<double>>& starts) {
  const std::size_t dimension = plan.units.size();
  const LbfgsOptions options{
      .max_evaluations = kDescentSteps + kDescentStepsPerCoordinate * dimension,
      .tolerance = kDescentTolerance};
  std::vector<Lbfgs> searches(starts.size(), Lbfgs(std::vector<double>(dimension), options));
  const auto located = [&](std::size_t s, std::span<const double> offset) {
    const Matrix point = from_units(repeated_row(offset), starts[s], plan.units);
    return std::vector(point.values().begin(), point.values().end());
  };
  for (std::size_t step = 0; step < options.max_evaluations; ++step) {
    std::vector<std::size_t> running;
    for (std::size_t s = 0; s < searches.size(); ++s) {
      if (!searches[s].done()) running.push_back(s);
    }
    if (running.empty()) break;
    Batch points(running.size(), dimension);
    for (std::size_t i = 0; i < running.size(); ++i) {
      points.set_point(i, located(running[i], searches[running[i]].point()));
    }
    Matrix gradients;
    const std::vector<double> values = discrepancy.distances(points.rows(), plan.noise, &gradients);
    for (std::size_t i = 0; i < running.size(); ++i) {
      for (std::size_t j = 0; j < dimension; ++j) gradients(i, j) *= plan.units[j];
      searches[running[i]].tell(values[i], gradients.row(i));
    }
  }
  std::vector<Visited> ends;
  for (std::size_t s = 0; s < searches.size(); ++s) {
    ends.push_back({searches[s].best_value(), located(s, searches[s].best_point())});
  }
  return ends;
}

Visited evolve_from(Discrepancy& discrepancy, const SearchPlan& plan, std::span<const double> start,
                    Random random) {
  Evolution search(std::vector<double>(start.size()), random,
                   {.max_evaluations = kEvolutionPointsPerCoordinate * start.size(),
                    .tolerance = kEvolutionTolerance});
  while (!search.done()) {
    search.tell(discrepancy.distances(from_units(search.points(), start, plan.units), plan.noise));
  }
  const Matrix best = from_units(repeated_row(search.best_point()), start, plan.units);
  return {search.best_value(), {best.values().begin(), best.values().end()}};
}

}  // namespace

std::vector<double> find_units(Discrepancy& discrepancy, const CommonNoise& noise,
                               double clear_change) {
  const Experiment& experiment = discrepancy.experiment();
  std::vector<double> units(experiment.start.size(), 1);
  const auto step = [](std::size_t k) {
    return std::pow(10, kSmallestPower + static_cast<int>(k));
  };
  for (std::size_t j = 0; j < units.size(); ++j) {
    if (experiment.bounded[j]) continue;
    Matrix points = repeated_row(experiment.start, kPowersTried);
    for (std::size_t k = 1; k < kPowersTried; ++k) points(k, j) += step(k);
    Matrix changes = discrepancy.residuals(points, noise);
    std::vector<double> change(kPowersTried);
    for (std::size_t k = 1; k < kPowersTried; ++k) {
      for (std::size_t f = 0; f < changes.columns(); ++f) changes(k, f) -= changes(0, f);
      change[k] = squared_length(changes.row(k));
    }
    // What the least steps change is noise that the points do not share.
    const double clear = clear_change + kClearOfNoise * std::min(change[1], change[2]);
    for (std::size_t k = 2; k + 1 < kPowersTried && std::isfinite(clear); ++k) {
      if (change[k] < clear || change[k + 1] < clear) continue;
      if (std::abs(std::log10(step(k) / kPlainStep)) > 1) units[j] = step(k);
      break;
    }
  }
  return units;
}

Matrix scatter_points(std::span<const double> start, std::span<const double> units,
                      std::size_t count, Random random) {
  Matrix offsets(count, start.size());
  for (std::size_t i = 1; i < count; ++i) {
    const double radius = kScatterRadii[i % kScatterRadii.size()];
    for (double& offset : offsets.row(i)) offset = radius * random.normal();
  }
  return from_units(std::move(offsets), start, units);
}

std::vector<std::vector<double>> search_widely(Discrepancy& discrepancy, const SearchPlan& plan,
                                               Random random) {
  const Matrix points = scatter_points(discrepancy.experiment().start, plan.units,
                                       kScatteredPerStart * plan.starts, random.split(0));
  const std::vector<double> distances = discrepancy.distances(points, plan.noise);
  std::vector<Visited> scattered;
  for (std::size_t i = 0; i < points.rows(); ++i) {
    scattered.push_back({distances[i], {points.row(i).begin(), points.row(i).end()}});
  }
  std::vector<std::vector<double>> starts = ranked(scattered);
  if (starts.empty()) {
    throw InputError(
        "the simulation failed at every start. Bound the parameters to where it works, or give "
        "values at which it does");
  }
  const std::size_t wanted =
      plan.pathwise ? plan.starts : 1 + (plan.starts - 1) / kStartsPerEvolution;
  starts.resize(std::min(starts.size(), wanted));

  std::vector<Visited> ends;
  if (plan.pathwise) ends = descend_pathwise(discrepancy, plan, starts);
  for (std::size_t s = ends.size(); s < starts.size(); ++s) {
    ends.push_back(evolve_from(discrepancy, plan, starts[s], random.split(1 + s)));
  }
  // In case no search could take a step.
  ends.push_back({*std::min_element(distances.begin(), distances.end()), starts[0]});
  return ranked(std::move(ends));
}

}  // namespace pushforward
