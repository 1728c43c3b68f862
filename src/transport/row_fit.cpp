#include "transport/row_fit.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "numerics/linalg.hpp"
#include "numerics/vector_math.hpp"

namespace pushforward {
namespace {

constexpr int kMostRowRounds = 12;
constexpr int kMostHalvings = 6;
// In nats per draw: less than any term must gain.
constexpr double kRowTolerance = 1e-3;
// Multiplications that a round costs for each draw, besides its Gram matrices.
constexpr double kRoundWork = 60;

}  // namespace

void TermSum::add(const Term& term, Column column) {
  terms.push_back(term);
  columns.push_back(std::move(column));
}

Column TermSum::values() const {
  Column sum(columns[0].size());
  for (std::size_t t = 0; t < terms.size(); ++t) {
    lane_algebra::add_multiple(Lanes::all(terms[t].coefficient), columns[t], sum);
  }
  return sum;
}

Matrix TermSum::gram(const Column& metric) const {
  Matrix gram(terms.size(), terms.size());
  for (std::size_t i = 0; i < terms.size(); ++i) {
    const Column weighted = column_product(metric, columns[i]);
    for (std::size_t j = 0; j <= i; ++j) gram(i, j) = column_dot(weighted, columns[j]);
  }
  return gram;
}

std::vector<double> TermSum::dots(const Column& other) const {
  std::vector<double> dots;
  dots.reserve(columns.size());
  for (const Column& column : columns) dots.push_back(column_dot(column, other));
  return dots;
}

RowFit::RowFit(const Column& z, const Column& weights) {
  const Column ones(z.size(), Lanes::all(1));
  const double mean = column_dot(z, weights);
  const double variance = column_dot(column_product(z, z), weights) - mean * mean;
  location.add({mean}, ones);
  log_scale.add({variance > 0 ? std::log(variance) / 2 : 0}, ones);
  update(z, weights);
}

// Returns the mean loss.
double RowFit::update(const Column& z, const Column& weights) {
  loss = log_scale.values();
  inverse_scale.assign(z.size(), Lanes{});
  lane_algebra::add_multiple(Lanes::all(-1), loss, inverse_scale);
  vector_math::exp(inverse_scale, inverse_scale);
  residual = location.values();
  lane_algebra::combine(Lanes::all(1), z, Lanes::all(-1), residual);
  residual = column_product(std::move(residual), inverse_scale);
  lane_algebra::add_multiple(Lanes::all(0.5), column_product(residual, residual), loss);
  return column_dot(loss, weights);
}

void RowFit::solve_location(const Column& z, const Column& weights) {
  const Column precision = column_product(column_product(weights, inverse_scale), inverse_scale);
  const auto solution =
      solve_spd(location.gram(precision), location.dots(column_product(precision, z)));
  if (!solution) return;
  for (std::size_t t = 0; t < solution->size(); ++t) location.terms[t].coefficient = (*solution)[t];
}

// One damped step. Its curvature 1 + e² lies between Fisher's 2, which overshoots where residuals
// are huge, and Newton's 2 e², which does where they are tiny. Returns the mean loss.
double RowFit::improve_log_scale(const Column& z, const Column& weights) {
  const double before = update(z, weights);
  Column slope = column_product(column_product(weights, residual), residual);
  Column curvature = slope;
  lane_algebra::add_multiple(Lanes::all(-1), weights, slope);
  lane_algebra::add_multiple(Lanes::all(1), weights, curvature);
  const auto step = solve_spd(log_scale.gram(curvature), log_scale.dots(slope));
  if (!step) return before;

  const std::vector<Term> start = log_scale.terms;
  for (int halvings = 0; halvings < kMostHalvings; ++halvings) {
    for (std::size_t t = 0; t < start.size(); ++t) {
      log_scale.terms[t].coefficient = start[t].coefficient + std::ldexp((*step)[t], -halvings);
    }
    if (const double after = update(z, weights); after <= before) return after;
  }
  log_scale.terms = start;
  return update(z, weights);
}

double RowFit::refit(const Column& z, const Column& weights) {
  const double round_work =
      (kRoundWork + std::pow(location.terms.size(), 2) + std::pow(log_scale.terms.size(), 2)) *
      z.size() * kLanes;
  double mean_loss = std::numeric_limits<double>::infinity();
  int rounds = 0;
  while (rounds++ < kMostRowRounds) {
    solve_location(z, weights);
    const double before = std::exchange(mean_loss, improve_log_scale(z, weights));
    if (!(before - mean_loss > kRowTolerance)) break;
  }
  return rounds * round_work;
}

}  // namespace pushforward
