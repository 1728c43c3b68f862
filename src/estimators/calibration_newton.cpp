#include "estimators/calibration_newton.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "numerics/linalg.hpp"

namespace pushforward {
namespace {

constexpr std::size_t kMostRounds = 40;
/// The squared change that a step makes in the residuals is at most this share of chance's. Within
/// that, it is that of two standard errors, or this many times its own noise if that is more.
constexpr double kMostStepEffect = 0.7;
constexpr double kTwoErrorsSquared = 4;
constexpr double kEffectOverNoise = 8;
/// A step is left alone while it is within this factor of the right length.
constexpr double kStepSlack = 1.7;
constexpr double kMostStretch = 8;
/// Noise can keep a step from ever settling, so it gets only this many rounds without gain.
constexpr std::size_t kUnsettledRounds = 4;
/// The longest step of a bounded coordinate: a factor of e, for one that is a logarithm.
constexpr double kLongestBoundedStep = 1;
/// How many of its longest steps a coordinate may move in one round.
constexpr double kLongestMove = 2;
/// Tried side by side, as multiples of the longest slope's squared length.
constexpr std::array<double, kLanes> kDampings{1e-4, 1e-2, 0.1, 0.4, 1.5, 5, 20, 100};
/// A round that gains less than these shares of chance and of the distance has converged.
constexpr double kLeastGainOfChance = 0.03;
constexpr double kLeastGainOfDistance = 0.01;

class SecantDescent {
 public:
  SecantDescent(Discrepancy& discrepancy, const ResidualMetric& metric, const CommonNoise& noise,
                std::span<const double> units, LocalModel& model)
      : discrepancy_(discrepancy), metric_(metric), noise_(noise), units_(units), model_(model) {
    residual_ = metric_(discrepancy_.residuals(repeated_row(model_.point), noise_));
    model_.distance = squared_length(residual_.values());
  }

  void run() {
    for (std::size_t round = 1; std::isfinite(model_.distance); ++round) {
      const bool complete = measure_slopes();
      const std::vector<double> stretches = wanted_stretches();
      const bool settled = std::all_of(stretches.begin(), stretches.end(), [](double stretch) {
        return stretch < kStepSlack && stretch > 1 / kStepSlack;
      });
      const double gain = move();
      const double least =
          std::max(kLeastGainOfChance * metric_.chance, kLeastGainOfDistance * model_.distance);
      quiet_rounds_ = gain < least ? quiet_rounds_ + 1 : 0;
      model_.converged = complete && quiet_rounds_ > (settled ? 0 : kUnsettledRounds);
      if (model_.converged || round == kMostRounds) return;
      for (std::size_t k = 0; k < stretches.size(); ++k) {
        for (double& element : model_.steps.row(k)) element *= stretches[k];
      }
    }
  }

 private:
  /// The largest share that a coordinate's part of `move` takes of its longest step.
  double reach(std::span<const double> move) const {
    double most = 0;
    for (std::size_t j = 0; j < move.size(); ++j) {
      const double longest = discrepancy_.experiment().bounded[j]
                                 ? kLongestBoundedStep
                                 : 2 * units_[j] + std::abs(model_.point[j]) / 2;
      most = std::max(most, std::abs(move[j]) / longest);
    }
    return most;
  }

  /// The residuals a step ahead (row 2k) and a step back (row 2k + 1), from each half of the
  /// replicates.
  std::array<Matrix, 2> probe() {
    const std::size_t count = model_.steps.rows();
    Matrix points = repeated_row(model_.point, 2 * count);
    for (std::size_t i = 0; i < points.rows(); ++i) {
      for (std::size_t j = 0; j < count; ++j) {
        points(i, j) += (i % 2 == 0 ? 1 : -1) * model_.steps(i / 2, j);
      }
    }
    const Matrix all = discrepancy_.each_residual(points, noise_);
    std::array<Matrix, 2> halves;
    for (std::size_t half = 0; half < 2; ++half) {
      Matrix part(all.rows() / 2, all.columns());
      std::copy_n(all.row(half * part.rows()).begin(), part.values().size(), part.values().begin());
      halves[half] = metric_(mean_of_replicates(part, points.rows()));
    }
    return halves;
  }

  /// Turns the steps to the principal directions. False if a simulation failed.
  bool measure_slopes() {
    const auto [first, second] = probe();
    const std::size_t count = model_.steps.rows();
    Matrix slopes(count, first.columns());
    Matrix errors = slopes;
    Matrix bends = slopes;
    std::vector<double> bend(count);
    bool complete = true;
    for (std::size_t k = 0; k < count; ++k) {
      for (std::size_t f = 0; f < slopes.columns(); ++f) {
        const double one = first(2 * k, f) - first(2 * k + 1, f);
        const double other = second(2 * k, f) - second(2 * k + 1, f);
        slopes(k, f) = (one + other) / 4;
        errors(k, f) = (one - other) / 4;
        bends(k, f) = (first(2 * k, f) + second(2 * k, f)) / 2 - slopes(k, f) - residual_(0, f);
      }
      bend[k] = squared_length(bends.row(k));
      if (std::isfinite(bend[k])) continue;
      complete = false;
      bend[k] = kMostStretch * metric_.chance;
      for (Matrix* rows : {&slopes, &errors}) std::fill_n(rows->row(k).begin(), rows->columns(), 0);
    }

    const std::optional<Eigensystem> principal = symmetric_eigen(gram(transpose(slopes)));
    const Matrix turn = principal ? transpose(principal->vectors) : identity_matrix(count);
    model_.steps = multiply(turn, model_.steps);
    model_.slopes = multiply(turn, slopes);
    errors = multiply(turn, errors);
    model_.noise.resize(count);
    bends_.assign(count, 0);
    for (std::size_t k = 0; k < count; ++k) {
      model_.noise[k] = squared_length(errors.row(k));
      for (std::size_t j = 0; j < count; ++j) bends_[k] += turn(k, j) * turn(k, j) * bend[j];
    }
    return complete;
  }

  /// Along a ridge there is no slope, and a step grows until the ridge bends away from it.
  std::vector<double> wanted_stretches() const {
    std::vector<double> stretches(bends_.size());
    for (std::size_t k = 0; k < stretches.size(); ++k) {
      const double wanted = std::clamp(kEffectOverNoise * model_.noise[k], metric_.step_effect(),
                                       kMostStepEffect * metric_.chance);
      const double linear = squared_length(model_.slopes.row(k)) / wanted;
      const double quadratic = bends_[k] / wanted;
      // The root of linear × s² + quadratic × s⁴ = 1.
      const double stretch = std::sqrt(2 / (linear + std::sqrt(linear * linear + 4 * quadratic)));
      stretches[k] = std::clamp(std::min(stretch, 1 / reach(model_.steps.row(k))), 1 / kMostStretch,
                                kMostStretch);
    }
    return stretches;
  }

  /// Goes to the best of several damped steps, if any gains. Returns the gain.
  double move() {
    const std::vector<double> pulls = multiply(model_.slopes, residual_.values());
    const double longest = squared_length(model_.slopes.row(pulls.size() - 1));
    if (longest == 0) return 0;
    Matrix shares(kDampings.size(), pulls.size());
    for (std::size_t i = 0; i < shares.rows(); ++i) {
      for (std::size_t k = 0; k < pulls.size(); ++k) {
        shares(i, k) = -pulls[k] / (squared_length(model_.slopes.row(k)) + kDampings[i] * longest);
      }
    }
    Matrix trials = multiply(shares, model_.steps);
    for (std::size_t i = 0; i < trials.rows(); ++i) {
      const double shrink = std::min(1.0, kLongestMove / reach(trials.row(i)));
      for (std::size_t j = 0; j < trials.columns(); ++j) {
        trials(i, j) = model_.point[j] + shrink * trials(i, j);
      }
    }
    const Matrix residuals = metric_(discrepancy_.residuals(trials, noise_));
    const double before = model_.distance;
    for (std::size_t i = 0; i < trials.rows(); ++i) {
      if (squared_length(residuals.row(i)) >= model_.distance) continue;
      model_.distance = squared_length(residuals.row(i));
      model_.point.assign(trials.row(i).begin(), trials.row(i).end());
      residual_ = repeated_row(residuals.row(i));
    }
    return before - model_.distance;
  }

  Discrepancy& discrepancy_;
  const ResidualMetric& metric_;
  const CommonNoise& noise_;
  std::span<const double> units_;
  LocalModel& model_;
  /// At the model's point.
  Matrix residual_;
  /// For each step, the squared length of the part of its change that is not linear.
  std::vector<double> bends_;
  std::size_t quiet_rounds_ = 0;
};

}  // namespace

Matrix ResidualMetric::operator()(const Matrix& residuals) const {
  return root ? transpose(solve_lower(*root, transpose(residuals))) : residuals;
}

double ResidualMetric::step_effect() const {
  return std::min(kMostStepEffect * chance, root ? kTwoErrorsSquared : chance);
}

LocalModel descend_by_secants(Discrepancy& discrepancy, const ResidualMetric& metric,
                              const CommonNoise& noise, std::span<const double> units,
                              std::vector<double> point, Matrix steps) {
  LocalModel model{.point = std::move(point), .steps = std::move(steps)};
  SecantDescent(discrepancy, metric, noise, units, model).run();
  return model;
}

}  // namespace pushforward
