#include "numerics/evolution.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "numerics/linalg.hpp"

namespace pushforward {
namespace {

constexpr std::size_t kQuietGenerations = 3;

/// Hansen's default, rounded up to whole blocks.
std::size_t generation_size(std::size_t dimension) {
  return kLanes * blocks_for(4 + static_cast<std::size_t>(3 * std::log(dimension)));
}

}  // namespace

Evolution::Evolution(std::vector<double> start, Random random, EvolutionOptions options)
    : options_(options),
      random_(random),
      best_(start),
      weights_(generation_size(start.size()) / 2),
      mean_(std::move(start)),
      step_(options.step),
      covariance_(identity_matrix(mean_.size())),
      root_(covariance_),
      scores_(2 * weights_.size(), mean_.size()),
      score_path_(mean_.size()),
      move_path_(mean_.size()) {
  for (std::size_t k = 0; k < weights_.size(); ++k) {
    weights_[k] = std::log((weights_.size() + 0.5) / (k + 1.0));
  }
  const double total = std::accumulate(weights_.begin(), weights_.end(), 0.0);
  for (double& weight : weights_) weight /= total;
  parents_ = 1 / std::inner_product(weights_.begin(), weights_.end(), weights_.begin(), 0.0);
  draw_generation();
}

void Evolution::draw_generation() {
  for (double& score : scores_.values()) score = random_.normal();
  moves_ = multiply(scores_, root_);
  points_ = moves_;
  for (std::size_t k = 0; k < points_.rows(); ++k) {
    for (std::size_t i = 0; i < mean_.size(); ++i) points_(k, i) = mean_[i] + step_ * moves_(k, i);
  }
}

void Evolution::tell(std::span<const double> values) {
  const auto value = [&](std::size_t k) {
    return std::isnan(values[k]) ? std::numeric_limits<double>::infinity() : values[k];
  };
  std::vector<std::size_t> order(values.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin(), order.end(),
                   [&](std::size_t a, std::size_t b) { return value(a) < value(b); });
  if (value(order[0]) < best_value_) {
    best_value_ = value(order[0]);
    best_.assign(points_.row(order[0]).begin(), points_.row(order[0]).end());
  }
  evaluations_ += values.size();
  const bool quiet = value(order.back()) - value(order[0]) < options_.tolerance;
  quiet_generations_ = quiet ? quiet_generations_ + 1 : 0;

  adapt(order);
  if (quiet_generations_ == kQuietGenerations || !take_root()) {
    state_ = State::kConverged;
  } else if (evaluations_ >= options_.max_evaluations) {
    state_ = State::kOutOfEvaluations;
  } else {
    draw_generation();
  }
}

// The rates are those of Hansen's table 1.
void Evolution::adapt(std::span<const std::size_t> order) {
  const auto n = static_cast<double>(mean_.size());
  const double score_rate = (parents_ + 2) / (n + parents_ + 5);
  const double move_rate = (4 + parents_ / n) / (n + 4 + 2 * parents_ / n);
  const double path_rate = 2 / ((n + 1.3) * (n + 1.3) + parents_);
  const double rank_rate =
      std::min(1 - path_rate, 2 * (parents_ - 2 + 1 / parents_) / ((n + 2) * (n + 2) + parents_));
  const double damping = 1 + score_rate + 2 * std::max(0., std::sqrt((parents_ - 1) / (n + 1)) - 1);

  const auto of_parents = [&](const auto& term) {
    double total = 0;
    for (std::size_t k = 0; k < weights_.size(); ++k) total += weights_[k] * term(order[k]);
    return total;
  };
  const auto fade = [&](double path, double rate, double latest) {
    return (1 - rate) * path + std::sqrt(rate * (2 - rate) * parents_) * latest;
  };
  double squares = 0;
  for (std::size_t i = 0; i < mean_.size(); ++i) {
    const double score = of_parents([&](std::size_t k) { return scores_(k, i); });
    score_path_[i] = fade(score_path_[i], score_rate, score);
    squares += score_path_[i] * score_path_[i];
  }
  const double stride = std::sqrt(squares / n) / (1 - 1 / (4 * n) + 1 / (21 * n * n));
  // While the step is far too short, the path would stretch the covariance in its place.
  const bool step_lags = stride > 1.4 + 2 / (n + 1);
  for (std::size_t i = 0; i < mean_.size(); ++i) {
    const double move = of_parents([&](std::size_t k) { return moves_(k, i); });
    mean_[i] += step_ * move;
    move_path_[i] = fade(move_path_[i], move_rate, step_lags ? 0 : move);
    for (std::size_t j = 0; j <= i; ++j) {
      covariance_(i, j) =
          (1 - path_rate - rank_rate) * covariance_(i, j) +
          path_rate * move_path_[i] * move_path_[j] +
          rank_rate * of_parents([&](std::size_t k) { return moves_(k, i) * moves_(k, j); });
    }
  }
  step_ *= std::exp(score_rate / damping * (stride - 1));
}

bool Evolution::take_root() {
  const std::optional<Eigensystem> system = symmetric_eigen(covariance_);
  if (!system || !(system->values[0] > 0)) return false;
  Matrix half = transpose(system->vectors);
  for (std::size_t k = 0; k < half.rows(); ++k) {
    for (double& element : half.row(k)) element *= std::sqrt(std::sqrt(system->values[k]));
  }
  root_ = gram(half);
  return true;
}

}  // namespace pushforward
