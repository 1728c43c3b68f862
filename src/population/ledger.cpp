#include "population/ledger.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>
#include <utility>

#include "pushforward/numerics/error.hpp"
#include "pushforward/numerics/threads.hpp"
#include "pushforward/target/black_box.hpp"

namespace pushforward {
namespace {

// The cap on evaluations, unless the user sets one.
constexpr std::size_t kCapPerDimension = 100'000;
constexpr std::size_t kLeastCap = 1'000'000;
constexpr double kCapPerEffectiveDraw = 50;
// Variables that are not kept pass through a buffer of this size.
constexpr std::size_t kNumbersPerReport = 1 << 18;

}  // namespace

Ledger::Ledger(std::shared_ptr<const Target> target, const PopulationOptions& options)
    : journal_(options.checkpoint, target->structure().fingerprint),
      options_(options),
      cap_(options.max_evaluations.value_or(kLeastCap +
                                            kCapPerDimension * target->structure().dimension +
                                            options.chains * options.draws.value_or(0) +
                                            kCapPerEffectiveDraw * options.ess.value_or(0))) {
  change_target(std::move(target));
}

void Ledger::change_target(std::shared_ptr<const Target> target) {
  evaluators_.clear();
  target_ = std::move(target);
  evaluators_.resize(target_->structure().black_box ? 1 : thread_budget());
  for (auto& evaluator : evaluators_) evaluator = target_->evaluator();
}

std::vector<double> Ledger::call(Method method, const Batch& points) {
  std::vector<double> values(points.size());
  const std::size_t share = kLanes * (points.blocks() / evaluators_.size() + 1);
  parallel_for((points.size() + share - 1) / share, [&](std::size_t task) {
    std::vector<std::size_t> indices(std::min(share, points.size() - task * share));
    if (indices.size() == points.size()) return method(*evaluators_[task], points, values);
    std::iota(indices.begin(), indices.end(), task * share);
    method(*evaluators_[task], points.select(indices),
           std::span(values).subspan(task * share, indices.size()));
  });
  return values;
}

bool Ledger::prior_is_centred_normal() const {
  return target_->structure().has_prior ? target_->structure().black_box : local_centre.empty();
}

std::vector<double> Ledger::log_priors(const Batch& points) {
  if (target_->structure().has_prior) {
    return call([](Evaluator& evaluator, const Batch& part,
                   std::span<double> values) { evaluator.log_prior(part, values); },
                points);
  }
  const double constant = std::log(stand_in_scale) + std::log(2 * std::numbers::pi) / 2;
  std::vector<double> values(points.size());
  for (std::size_t i = 0; i < points.size(); ++i) {
    for (std::size_t j = 0; j < dimension(); ++j) {
      values[i] -= std::pow((points(i, j) - stand_in_mean(j)) / stand_in_scale, 2) / 2 + constant;
    }
  }
  return values;
}

Cloud Ledger::evaluate(Batch points) {
  if (options_.monitor && !options_.monitor({stage_, fraction_, detail_})) throw Interrupted();
  Cloud cloud{.log_priors = log_priors(points)};
  cloud.log_densities = journal_.values_at(points, [this](const Batch& asked) {
    return call([](Evaluator& evaluator, const Batch& part,
                   std::span<double> values) { evaluator.log_density(part, values, nullptr); },
                asked);
  });
  used_ += points.size();
  for (std::size_t i = 0; i < points.size(); ++i) {
    double& value = cloud.log_densities[i];
    if (std::isnan(value) && failures_++ == 0) {
      first_failure_ = target_->explain_failure(points.point(i));
    }
    if (!std::isfinite(value + cloud.log_priors[i])) value = -HUGE_VAL;
  }
  cloud.points = std::move(points);
  return cloud;
}

void Ledger::set_progress(std::string_view stage, double fraction, std::string detail) {
  stage_ = stage;
  fraction_ = std::min(fraction, 1.0);
  detail_ = std::move(detail);
}

Cloud Ledger::evaluate_prior_draws(std::size_t count, Random random) {
  Batch points(count, dimension());
  if (target_->structure().has_prior) {
    evaluators_[0]->draw_prior(random, points);
  } else {
    random.fill_normal(points.lanes());
    for (std::size_t i = 0; i < count; ++i) {
      for (std::size_t j = 0; j < dimension(); ++j) {
        points(i, j) = stand_in_mean(j) + stand_in_scale * points(i, j);
      }
    }
  }
  Cloud cloud = evaluate(std::move(points));
  for (const double value : cloud.log_priors) {
    cloud.log_sources.push_back(std::isfinite(value) ? value : 0);
  }
  return cloud;
}

Draws Ledger::report(const Batch& points, Random random) {
  const std::vector<Variable>& all = target_->structure().variables;
  std::vector<Variable> kept;
  std::vector<std::size_t> columns;
  std::size_t column = 0;
  for (const Variable& variable : all) {
    const bool keep = options_.keep.empty() || std::ranges::count(options_.keep, variable.name) > 0;
    if (keep) kept.push_back(variable);
    for (std::size_t k = element_count(variable.shape); k > 0; --k, ++column) {
      if (keep) columns.push_back(column);
    }
  }
  Draws draws(std::move(kept), options_.chains, points.size() / options_.chains);
  const std::size_t most = std::max(kLanes, kNumbersPerReport / std::max<std::size_t>(column, 1));
  for (std::size_t first = 0; first < points.size(); first += most) {
    std::vector<std::size_t> indices(std::min(most, points.size() - first));
    std::iota(indices.begin(), indices.end(), first);
    Batch variables(indices.size(), column);
    evaluators_[0]->report(points.select(indices), random.split(first), variables);
    for (std::size_t j = 0; j < columns.size(); ++j) {
      const std::span<double> values = draws.column(j).subspan(first, indices.size());
      for (std::size_t i = 0; i < values.size(); ++i) values[i] = variables(i, columns[j]);
    }
  }
  return draws;
}

std::string Ledger::failure_note() const {
  if (failures_ == 0) return "";
  return fmt::format("{} of {} evaluations gave NaN, and count as zero density. The first: {}.",
                     failures_, used_, first_failure_);
}

}  // namespace pushforward
