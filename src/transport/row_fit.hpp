#pragma once

#include <vector>

#include "transport/columns.hpp"
#include "transport/triangular.hpp"

namespace pushforward {

/// A sum of terms, with the value of each one's factors at every draw.
struct TermSum {
  std::vector<Term> terms;
  std::vector<Column> columns;

  void add(const Term& term, Column column);
  Column values() const;
  /// The sum over the draws of metric × column × column.
  Matrix gram(const Column& metric) const;
  std::vector<double> dots(const Column& other) const;
};

/// A normal model of one coordinate, whose mean and log standard deviation are sums of terms.
struct RowFit {
  /// With constant terms alone. The weights sum to 1.
  RowFit(const Column& z, const Column& weights);

  /// Maximises the weighted likelihood, from the present coefficients. Returns the work that took.
  double refit(const Column& z, const Column& weights);

  TermSum location;
  TermSum log_scale;
  /// At each draw: 1 / scale, (z - location) / scale, and the negative log likelihood.
  Column inverse_scale;
  Column residual;
  Column loss;

 private:
  double update(const Column& z, const Column& weights);
  void solve_location(const Column& z, const Column& weights);
  double improve_log_scale(const Column& z, const Column& weights);
};

}  // namespace pushforward
