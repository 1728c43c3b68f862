#include "distributions/order_grid.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numeric>

#include "distributions/range.hpp"

namespace pushforward::formulas {
namespace {

/// A cell is split while neighbours share it with a greater probability. The error of the
/// normaliser is of this order.
constexpr double kSharedLimit = 4e-5;
/// Longer runs of elements in one cell are then negligible.
constexpr std::size_t kLongestRun = 4;

double add_logs(double a, double b) {
  const double larger = std::max(a, b);
  return larger == -kInfinity ? larger : larger + std::log1p(std::exp(-std::abs(a - b)));
}

/// Halves the doubles in a cell, not its width, so that 64 splits reach any scale.
double middle_double(double lower, double upper) {
  if (lower < 0 && upper > 0) return 0;
  const auto bits = [](double x) { return std::bit_cast<std::uint64_t>(std::abs(x)); };
  return (lower < 0 ? -1 : 1) * std::bit_cast<double>(std::midpoint(bits(lower), bits(upper)));
}

}  // namespace

OrderGrid::OrderGrid(const Distribution& elements)
    : size_(elements.count), cells_{{-kInfinity, kInfinity}} {
  // A cell that was too rare to split can matter again once others have been.
  constexpr int kMaxRounds = 256;
  int round = 0;
  do {
    measure_new_cells(elements);
    accumulate();
  } while (++round < kMaxRounds && split_cells(kSharedLimit));

  // The error goes as the square of the cells' widths, so halving them all reveals it.
  const double coarse = estimate_log_probability();
  split_cells(0);
  measure_new_cells(elements);
  accumulate();
  const double fine = estimate_log_probability();
  log_probability_ = std::isfinite(fine) ? fine + (fine - coarse) / 3 : fine;
}

void OrderGrid::measure_new_cells(const Distribution& elements) {
  std::vector<double> lower;
  std::vector<double> upper;
  for (const Cell& cell : cells_) {
    if (!cell.log_mass.empty()) continue;
    lower.insert(lower.end(), size_, cell.lower);
    upper.insert(upper.end(), size_, cell.upper);
  }
  if (lower.empty()) return;
  Source source{elements.family};
  for (const Tensor& argument : elements.arguments)
    source.arguments.emplace_back(argument.flat(), Shape{argument.repeats()});
  const std::size_t count = lower.size();
  const Tensor masses = Range{source.expand({size_}, count / size_),
                              {Expr(Array(std::move(lower))), {}, count},
                              {Expr(Array(std::move(upper))), {}, count}}
                            .log_mass();
  // Rounding can make a tiny mass negative, and its log NaN.
  const Array known = broadcast_to(select(less(-kInfinity, masses), masses, -kInfinity), {}, count)
                          .flat()
                          .constant();
  auto next = known.values().begin();
  for (Cell& cell : cells_) {
    if (!cell.log_mass.empty()) continue;
    cell.log_mass.assign(next, next + size_);
    next += size_;
  }
}

void OrderGrid::accumulate() {
  std::vector<double> reach(size_, -kInfinity);
  for (Cell& cell : cells_) {
    for (std::size_t k = 0; k < size_; ++k) {
      reach[k] = add_logs(reach[k], cell.log_mass[k] + (k == 0 ? 0 : reach[k - 1]));
    }
    cell.log_reach = reach;
  }
}

bool OrderGrid::split_cells(double shared_limit) {
  const double total = cells_.back().log_reach.back();
  // log P(Xₖ, Xₖ₊₁, ... are in cells that do not decrease, from the current one at least).
  std::vector<double> onward(size_ + 1, -kInfinity);
  onward.back() = 0;
  std::vector<Cell> finer;
  std::ranges::reverse(cells_);
  for (Cell& cell : cells_) {
    double shared = 0;
    for (std::size_t k = size_; k-- > 0;) {
      const double here = cell.log_mass[k] + onward[k + 1];
      onward[k] = add_logs(onward[k], here);
      if (k > 0)
        shared +=
            std::exp((k > 1 ? cell.log_reach[k - 2] : 0) + cell.log_mass[k - 1] + here - total);
    }
    const double middle = middle_double(cell.lower, cell.upper);
    if (shared > shared_limit && middle > cell.lower && middle < cell.upper) {
      finer.insert(finer.end(), {{middle, cell.upper}, {cell.lower, middle}});
    } else {
      finer.push_back(std::move(cell));
    }
  }
  std::ranges::reverse(finer);
  const bool changed = finer.size() > cells_.size();
  cells_ = std::move(finer);
  return changed;
}

double OrderGrid::estimate_log_probability() const {
  // ordered[k] is log P(the first k elements are in order, in the cells so far). Within a cell
  // their densities are nearly proportional, so r of them are in order with probability 1 / r!.
  std::vector<double> ordered(size_ + 1, -kInfinity);
  ordered[0] = 0;
  for (const Cell& cell : cells_) {
    for (std::size_t k = size_; k > 0; --k) {
      double run = 0;
      for (std::size_t r = 1; r <= std::min(k, kLongestRun); ++r) {
        run += cell.log_mass[k - r] - std::log(static_cast<double>(r));
        ordered[k] = add_logs(ordered[k], ordered[k - r] + run);
      }
    }
  }
  return ordered.back();
}

void OrderGrid::draw_cells(Random& random, std::size_t lane, std::span<Lanes> lower,
                           std::span<Lanes> upper) const {
  auto cell = cells_.end() - 1;
  for (std::size_t k = size_; k-- > 0;) {
    const double level = cell->log_reach[k] + std::log(random.uniform());
    cell = std::partition_point(cells_.begin(), cell,
                                [&](const Cell& c) { return c.log_reach[k] < level; });
    lower[k][lane] = cell->lower;
    upper[k][lane] = cell->upper;
  }
}

}  // namespace pushforward::formulas
