#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "numerics/lbfgs.hpp"
#include "numerics/linalg.hpp"
#include "transport/columns.hpp"
#include "transport/framed.hpp"
#include "transport/linear.hpp"
#include "transport/student.hpp"
#include "transport/value_loss.hpp"

namespace pushforward {
namespace {

// The weight of a normal prior on each log slope, in draws. It holds knots that no draw reaches.
constexpr double kSlopePrior = 1;
// The heaviness is kLeastHeaviness + θ², up to the Cauchy's. θ starts this far from that end and
// from 0, where its gradient vanishes; and a heaviness that makes no difference ends as 0.
constexpr double kLeastHeaviness = 1e-7;
constexpr double kFirstRootMargin = 0.05;
constexpr double kIdleHeaviness = 0.004;
// Of the mean weight.
constexpr double kLeastWeightInRange = 0.01;
// In nats per draw.
constexpr double kPolishTolerance = 1e-4;
// What the preconditioner adds to the Fisher information, which has redundant directions.
constexpr double kRelativeDamping = 1e-4;
constexpr double kAbsoluteDamping = 1e-2;

// The rows' parameters, and the heaviness.
std::size_t score_count(const std::vector<Row>& rows) {
  std::size_t count = 1;
  for (const Row& row : rows) count += row.parameter_count();
  return count;
}

// The loss as a function of one vector: the matrix [A b] of z = A y + b, where y is the draws in
// the start's frame; then the rows' parameters; then θ; then the value loss's constant.
class PolishProblem {
 public:
  PolishProblem(const FramedMap& start, const TrainingSet& training, Loss loss)
      : start_(start),
        loss_(loss),
        dimension_(start.origin.size()),
        weights_(as_column(training.weights)),
        values_(training),
        slope_penalty_(kSlopePrior / effective_size(training)),
        rows_(start.rows),
        mixing_(dimension_, dimension_ + 1),
        y_(start.with_ones(training.draws)),
        z_gradients_(y_.size(), dimension_),
        scores_(y_.size(), score_count(rows_)),
        scratch_(triangular::kScratchPerRow * rows_.size()),
        log_q_(y_.blocks() * kLanes) {
    for (std::size_t j = 0; j < dimension_; ++j) mixing_(j, j) = 1;
    if (start.heaviness)
      root_ = std::clamp(std::sqrt(*start.heaviness), kFirstRootMargin, 1 - kFirstRootMargin);
    widen_ranges();
    evaluate_draws();
    if (loss == Loss::kValues) constant_ = values_.constant(log_q_);
    factor_information();
  }

  std::vector<double> parameters() const {
    std::vector<double> x(mixing_.values().begin(), mixing_.values().end());
    for (const Row& row : rows_) {
      for (const Term& term : row.location) x.push_back(term.coefficient);
      for (const Term& term : row.log_scale) x.push_back(term.coefficient);
      for (const double slope : row.shape) x.push_back(std::log(slope));
    }
    x.push_back(root_);
    x.push_back(constant_);
    return x;
  }

  double evaluate(std::span<const double> x, std::span<double> gradient) {
    set_parameters(x);
    const std::optional<InverseMatrix> inverse = invert(square_part());
    if (!inverse || heaviness() > 1) return std::numeric_limits<double>::infinity();
    evaluate_draws();

    // Each draw's seed is the derivative of the loss in its log q.
    double loss = 0;
    double total_seed = 0;
    std::vector<Lanes> sums(scores_.dimension());
    for (std::size_t b = 0; b < y_.blocks(); ++b) {
      Lanes seeds;
      for (std::size_t l = 0, i = b * kLanes; l < kLanes && i < y_.size(); ++l, ++i) {
        const double log_q = log_q_[i] + inverse->log_determinant;
        const ValueLoss::Share own =
            loss_ == Loss::kValues ? values_.at(i, log_q + x.back())
                                   : ValueLoss::Share{-weights_[b][l] * log_q, -weights_[b][l]};
        loss += own.loss;
        total_seed += seeds[l] = own.slope;
      }
      lane_algebra::add_multiple(seeds, scores_.block(b), sums);
      lane_algebra::combine(seeds, z_gradients_.block(b), Lanes{}, z_gradients_.block(b));
    }

    Matrix in_mixing = lane_algebra::sum_of_outer_products(z_gradients_, y_);
    for (std::size_t i = 0; i < dimension_; ++i) {
      for (std::size_t j = 0; j < dimension_; ++j) {
        in_mixing(i, j) += total_seed * inverse->matrix(j, i);
      }
    }
    std::ranges::transform(sums, std::ranges::copy(in_mixing.values(), gradient.begin()).out,
                           sum_of_lanes);
    gradient.back() = loss_ == Loss::kValues ? total_seed : 0;
    return loss + add_slope_prior(x, gradient);
  }

  // Solves with the Fisher information of each row's own parameters. A coordinate that has no row
  // is about standard normal, so its information is about the identity.
  void precondition(std::span<double> v) const {
    for (const auto& [indices, inverse] : blocks_) {
      std::vector<double> own;
      own.reserve(indices.size());
      for (const std::size_t index : indices) own.push_back(v[index]);
      own = multiply(inverse, own);
      for (std::size_t i = 0; i < own.size(); ++i) v[indices[i]] = own[i];
    }
  }

  FramedMap result(std::span<const double> x) {
    set_parameters(x);
    FramedMap map{start_.origin, multiply(square_part(), start_.frame), rows_};
    if (start_.heaviness) map.heaviness = heaviness() < kIdleHeaviness ? 0 : heaviness();
    const std::optional<InverseMatrix> inverse = invert(map.frame);
    if (!inverse) return start_;
    for (std::size_t i = 0; i < dimension_; ++i) {
      for (std::size_t j = 0; j < dimension_; ++j) {
        map.origin[i] -= inverse->matrix(i, j) * mixing_(j, dimension_);
      }
    }
    return map;
  }

 private:
  struct Block {
    std::vector<std::size_t> indices;
    Matrix inverse_information;
  };

  double heaviness() const { return kLeastHeaviness + root_ * root_; }

  // The draws may have moved since the terms were chosen.
  void widen_ranges() {
    const double least_weight = kLeastWeightInRange / y_.size();
    for (Row& row : rows_) {
      for (std::size_t i = 0; row.is_parent && i < y_.size(); ++i) {
        if (weights_[i / kLanes][i % kLanes] > least_weight) row.cover(y_(i, row.coordinate));
      }
    }
  }

  void set_parameters(std::span<const double> x) {
    const double* next = x.data();
    for (double& element : mixing_.values()) element = *next++;
    for (Row& row : rows_) {
      for (Term& term : row.location) term.coefficient = *next++;
      for (Term& term : row.log_scale) term.coefficient = *next++;
      for (double& slope : row.shape) slope = std::exp(*next++);
    }
    root_ = *next;
  }

  Matrix square_part() const {
    Matrix square(dimension_, dimension_);
    for (std::size_t i = 0; i < dimension_; ++i) {
      std::ranges::copy(mixing_.row(i).first(dimension_), square.row(i).begin());
    }
    return square;
  }

  void evaluate_draws() {
    constexpr double kNudge = 1e-5;
    const double constant = student_constant(heaviness(), dimension_);
    const double slope = (student_constant(heaviness() + kNudge, dimension_) - constant) / kNudge;
    for (std::size_t b = 0; b < y_.blocks(); ++b) {
      lane_algebra::multiply(mixing_, y_.block(b), z_gradients_.block(b));
      const Lanes log_q = triangular::log_density_and_scores(
          rows_, heaviness(), z_gradients_.block(b), scratch_, scores_.block(b));
      for (std::size_t l = 0; l < kLanes; ++l) log_q_[b * kLanes + l] = log_q[l] + constant;
      for (double& score : scores_.block(b).back().values) score = 2 * root_ * (score + slope);
    }
  }

  double add_slope_prior(std::span<const double> x, std::span<double> gradient) const {
    double penalty = 0;
    std::size_t end = mixing_.values().size();
    for (const Row& row : rows_) {
      end += row.parameter_count();
      for (std::size_t i = end - row.shape.size(); i < end; ++i) {
        penalty += slope_penalty_ * x[i] * x[i] / 2;
        gradient[i] += slope_penalty_ * x[i];
      }
    }
    return penalty;
  }

  void factor_information() {
    std::size_t next_score = 0;
    for (const Row& row : rows_) {
      std::vector<std::size_t> indices;
      std::vector<Column> columns;
      const Column z_gradient = column_of(z_gradients_, row.coordinate);
      for (std::size_t j = 0; j <= dimension_; ++j) {
        indices.push_back(row.coordinate * (dimension_ + 1) + j);
        columns.push_back(column_product(column_of(y_, j), z_gradient));
      }
      for (std::size_t i = 0; i < row.parameter_count(); ++i, ++next_score) {
        indices.push_back(mixing_.values().size() + next_score);
        columns.push_back(column_of(scores_, next_score));
      }
      add_block(std::move(indices), columns);
    }
    add_block({mixing_.values().size() + next_score}, {column_of(scores_, next_score)});
  }

  void add_block(std::vector<std::size_t> indices, const std::vector<Column>& columns) {
    const Batch scores = side_by_side(columns);
    Matrix information =
        lane_algebra::sum_of_outer_products(scores, scale_points(scores, weights_));
    for (std::size_t i = 0; i < indices.size(); ++i) {
      information(i, i) += kRelativeDamping * information(i, i) + kAbsoluteDamping;
    }
    if (auto inverse = solve_spd(information, identity_matrix(indices.size()))) {
      blocks_.push_back({std::move(indices), std::move(*inverse)});
    }
  }

  const FramedMap& start_;
  Loss loss_;
  std::size_t dimension_;
  Column weights_;
  ValueLoss values_;
  double root_ = 0;
  double constant_ = 0;
  double slope_penalty_;
  std::vector<Row> rows_;
  Matrix mixing_;
  Batch y_;
  Batch z_gradients_;
  Batch scores_;
  std::vector<Lanes> scratch_;
  std::vector<double> log_q_;
  std::vector<Block> blocks_;
};

}  // namespace

FramedMap polish(const FramedMap& start, const TrainingSet& training, Loss loss,
                 std::size_t max_evaluations) {
  PolishProblem problem(start, training, loss);
  const Lbfgs search =
      minimize([&](std::span<const double> x,
                   std::span<double> gradient) { return problem.evaluate(x, gradient); },
               problem.parameters(),
               {.max_evaluations = max_evaluations,
                .tolerance = kPolishTolerance,
                .precondition = [&](std::span<double> v) { problem.precondition(v); }});
  return problem.result(search.best_point());
}

}  // namespace pushforward
