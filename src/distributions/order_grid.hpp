#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "pushforward/distributions/distribution.hpp"
#include "pushforward/numerics/random.hpp"

namespace pushforward::formulas {

/// Cells of the real line, so fine that independent draws which are in increasing order seldom
/// share one. Between cells the order is plain, and the probabilities are exact.
class OrderGrid {
 public:
  /// `elements` has constant arguments, and one draw for each element of the vector.
  explicit OrderGrid(const Distribution& elements);

  /// log P(X₁ < X₂ < ...), to about 1e-5.
  double log_probability() const { return log_probability_; }

  /// Draws the cells of the elements, given that these do not decrease, and writes their edges in
  /// one lane. Draws from within them are exact draws of the ordered vector, when they are in
  /// order.
  void draw_cells(Random& random, std::size_t lane, std::span<Lanes> lower,
                  std::span<Lanes> upper) const;

 private:
  struct Cell {
    double lower;
    double upper;
    /// log P(Xₖ is in this cell), for each k.
    std::vector<double> log_mass;
    /// log P(X₁, ..., Xₖ are in cells that do not decrease, up to this one at most).
    std::vector<double> log_reach;
  };

  void measure_new_cells(const Distribution& elements);
  void accumulate();
  /// Splits each cell that neighbours share with a greater probability. False if there is none.
  bool split_cells(double shared_limit);
  double estimate_log_probability() const;

  std::size_t size_;
  std::vector<Cell> cells_;
  double log_probability_ = 0;
};

}  // namespace pushforward::formulas
