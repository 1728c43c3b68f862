#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "pushforward/target/target.hpp"

// Targets with known answers, written point by point so that they owe nothing to the graph.
namespace pushforward::test_targets {

/// Returns the log density at `x`, and adds its gradient to `gradient`, which comes as zeros.
using Formula = std::function<double(std::span<const double> x, std::span<double> gradient)>;

/// Its one variable, "x", is its coordinates, with the discrete ones rounded down.
class FormulaTarget : public Target {
 public:
  FormulaTarget(Formula formula, Structure structure)
      : formula_(std::move(formula)), structure_(std::move(structure)) {
    structure_.variables = {{.name = "x", .shape = {structure_.dimension}}};
  }

  const Structure& structure() const override { return structure_; }
  std::unique_ptr<Evaluator> evaluator() const override { return std::make_unique<ByPoint>(*this); }

 private:
  class ByPoint : public Evaluator {
   public:
    explicit ByPoint(const FormulaTarget& target) : target_(target) {}

    void log_density(const Batch& points, std::span<double> values, Batch* gradients) override {
      for (std::size_t i = 0; i < points.size(); ++i) {
        if (std::isnan(points(i, 0))) continue;
        gradient_.assign(points.dimension(), 0);
        values[i] = target_.formula_(points.point(i), gradient_);
        if (gradients != nullptr) gradients->set_point(i, gradient_);
      }
    }

    void report(const Batch& points, Random /*random*/, Batch& variables) override {
      variables = points;
      for (const std::size_t j : target_.structure_.discrete) {
        for (std::size_t i = 0; i < points.size(); ++i) variables(i, j) = std::floor(points(i, j));
      }
    }

   private:
    const FormulaTarget& target_;
    std::vector<double> gradient_;
  };

  Formula formula_;
  Structure structure_;
};

inline std::shared_ptr<const Target> smooth(std::size_t dimension, Formula formula) {
  return std::make_shared<FormulaTarget>(std::move(formula),
                                         Structure{.dimension = dimension, .has_gradient = true});
}

/// x[j] = means[j] + scales[j] z[j], for standard normal z with correlations rho^|i - j|.
inline Formula chained_normal(const std::vector<double>& means, const std::vector<double>& scales,
                              double rho) {
  return [=](std::span<const double> x, std::span<double> gradient) {
    double sum = 0;
    double previous = 0;
    for (std::size_t j = 0; j < x.size(); ++j) {
      const double z = (x[j] - means[j]) / scales[j];
      const double precision = j == 0 ? 1 : 1 / (1 - rho * rho);
      const double surprise = z - rho * previous;
      sum -= precision * surprise * surprise / 2;
      gradient[j] -= precision * surprise / scales[j];
      if (j > 0) gradient[j - 1] += precision * surprise * rho / scales[j - 1];
      previous = z;
    }
    return sum;
  };
}

inline Formula standard_normal(std::size_t dimension) {
  return chained_normal(std::vector(dimension, 0.0), std::vector(dimension, 1.0), 0);
}

/// x[0] is the log of a Gamma(3) variable, and x[1] is normal with mean x[0]² and sd 1/2.
inline double skewed_banana(std::span<const double> x, std::span<double> gradient) {
  const double surprise = 2 * (x[1] - x[0] * x[0]);
  gradient[0] += 3 - std::exp(x[0]) + 4 * surprise * x[0];
  gradient[1] -= 2 * surprise;
  return 3 * x[0] - std::exp(x[0]) - surprise * surprise / 2;
}

inline std::vector<double> all_values(const Draws& draws) {
  std::vector<double> values;
  for (std::size_t c = 0; c < draws.columns(); ++c) {
    values.insert(values.end(), draws.column(c).begin(), draws.column(c).end());
  }
  return values;
}

}  // namespace pushforward::test_targets
