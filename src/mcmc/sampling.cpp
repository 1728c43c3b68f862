#include "mcmc/sampling.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <cmath>
#include <numeric>

#include "mcmc/kernel_traits.hpp"
#include "pushforward/diagnostics/ess.hpp"
#include "pushforward/numerics/error.hpp"
#include "pushforward/numerics/threads.hpp"

namespace pushforward {
namespace {

// Shorter chains have no diagnostics to speak of.
constexpr std::size_t kLeastRows = 32;
// Chains are thinned to about this autocorrelation time, which loses little and bounds the memory.
constexpr double kThinnedTime = 4;
// Each goal overshoots the estimate a little, since a review costs more than a few draws.
constexpr double kOvershoot = 1.08;
constexpr double kMostGrowth = 4;
// The run gives up at this many draws for each effective one that is wanted, or this many numbers.
constexpr double kMostDrawsPerEffective = 100;
constexpr double kMostStoredValues = 1 << 28;
constexpr double kTailShare = 0.5;
// Runs that ask for this ESS or more also meet the usual R-hat limit, whatever their chains.
constexpr double kEssForStrictRHat = 2000;
constexpr double kStrictRHat = 1.01;
// Sampling that needs this many times the draws that warm-up foresaw goes back to warm-up.
constexpr double kDisappointment = 8;
constexpr double kToleratedDivergences = 0.001;

// Legs are sized to take about this long, and to hold at most so many numbers.
constexpr double kLegSeconds = 0.1;
constexpr std::size_t kMostLegValues = 1 << 17;
constexpr std::size_t kReservoirRows = 128;

Batch leading_points(Batch points, std::size_t count) {
  points.resize(count);
  return points;
}

Leg sampling_leg(const RunPlan& plan, const Warmup& warmup) {
  const double thin =
      plan.options.draws ? 1 : std::max(warmup.autocorrelation_time() / kThinnedTime, 1.0);
  return {.kernels = warmup.tuning().kernels(false),
          .thin = static_cast<std::size_t>(thin),
          .record_gradients = plan.uses_gradients && plan.options.adapt_every};
}

// The least ESS of a mean, which is far cheaper than a summary.
double least_plain_ess(const Draws& draws) {
  std::vector<double> sizes(draws.columns());
  parallel_for(sizes.size(),
               [&](std::size_t c) { sizes[c] = ess_of_mean(draws.column(c), draws.chains()); });
  const auto least = [](double a, double b) { return std::fmin(a, b); };
  return std::reduce(sizes.begin(), sizes.end(), HUGE_VAL, least);
}

// How many times as long the chains must be, as far as the summary can tell.
double shortfall(std::span<const SummaryRow> summary, const RunPlan& plan) {
  const WorstRows worst = worst_rows(summary);
  double factor = 0;
  if (worst.ess_bulk) factor = plan.ess / worst.ess_bulk->ess_bulk;
  if (worst.ess_tail) factor = std::max(factor, kTailShare * plan.ess / worst.ess_tail->ess_tail);
  if (!worst.r_hat) return factor;
  const SummaryRow& row = *worst.r_hat;
  const double limit =
      plan.ess >= kEssForStrictRHat
          ? kStrictRHat
          : r_hat_limit(std::min(row.ess_bulk, row.ess_tail), plan.options.chains, summary.size());
  return std::max(factor, (row.r_hat - 1) / (limit - 1));
}

}  // namespace

Sampling::Sampling(const RunPlan& plan, const Warmup& warmup)
    : plan_(&plan),
      warmup_(&warmup),
      chains_(warmup.chains().target(), warmup.chains().map(),
              leading_points(warmup.chains().points(), plan.options.chains),
              plan.random(Stream::kSampling).split(warmup.windows()), plan.uses_gradients),
      leg_(sampling_leg(plan, warmup)),
      recorder_(plan, chains_.target(), leg_.kernels),
      tally_(chains_.take_tally()) {
  const double time = warmup.autocorrelation_time() / leg_.thin;
  const double foreseen = plan.ess * std::min(time, 2.0) / plan.options.chains;
  goal_ = plan.options.draws.value_or(std::max<std::size_t>(std::ceil(foreseen), kLeastRows));
}

std::size_t Sampling::rows_in_next_leg() const {
  const std::size_t spent = warmup_->tally().evaluations + tally_.evaluations;
  const std::size_t left = plan_->max_evaluations - std::min(spent, plan_->max_evaluations);
  // One more evaluation for each chain may go to a change of map.
  const std::size_t dearest_row = (most_evaluations(leg_.kernels) * leg_.thin + 1) * chains_.size();
  std::size_t rows = std::min({rows_per_leg_, goal_ - recorder_.rows(), left / dearest_row});
  if (const auto every = plan_->options.adapt_every) {
    rows = std::min(rows, *every - recorder_.rows() % *every);
  }
  return rows;
}

bool Sampling::advance(const Proceed& proceed) {
  if (recorder_.rows() == goal_) {
    review();
    return true;
  }
  leg_.draws = rows_in_next_leg();
  done_ = leg_.draws == 0;
  if (done_) return true;
  const auto began = std::chrono::steady_clock::now();
  const Trace trace = chains_.advance(leg_, proceed);
  if (trace.rows() == 0) return false;
  tally_.add(chains_.take_tally());
  recorder_.resize(goal_);
  recorder_.add(trace);
  summary_.clear();
  if (plan_->options.adapt_every) adapt_map(trace);

  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - began;
  const double roomy = static_cast<double>(kMostLegValues) /
                       static_cast<double>(trace.width * trace.points.dimension());
  rows_per_leg_ = std::clamp(leg_.draws * kLegSeconds / took.count(), 1.0, std::max(roomy, 16.0));
  return true;
}

void Sampling::review() {
  const RunHealth now = health();
  const bool diverges = now.divergences > kToleratedDivergences * now.draws;
  if (diverges && warmup_->can_reopen()) {
    trouble_ = Warmup::Trouble::kDivergences;
    return;
  }
  done_ = plan_->options.draws || warmup_->found_separate_modes();
  if (done_) return;

  constexpr std::size_t kScreenedReviews = 3;
  double factor = 0;
  if (reviews_ < kScreenedReviews) {
    last_ess_ = least_plain_ess(recorder_.draws());
    factor = plan_->ess / last_ess_;
  }
  if (factor <= 1) {
    summary_ = summarize(recorder_.draws());
    factor = shortfall(summary_, *plan_);
    if (const SummaryRow* worst = worst_rows(summary_).ess_bulk) last_ess_ = worst->ess_bulk;
  }
  done_ = factor <= 1;
  if (done_) return;
  const double foreseen = plan_->ess * warmup_->autocorrelation_time() / chains_.size();
  if (plan_->ess / last_ess_ * transitions() > kDisappointment * foreseen &&
      warmup_->can_reopen()) {
    trouble_ = Warmup::Trouble::kSlowMixing;
    return;
  }
  extend(factor);
}

void Sampling::extend(double factor) {
  const auto columns = static_cast<double>(recorder_.draws().columns() + kStatisticCount);
  const double most_draws =
      std::min(kMostDrawsPerEffective * std::max(plan_->ess, kEssForStrictRHat),
               kMostStoredValues / columns);
  const double wanted = std::ceil(goal_ * std::min(factor * kOvershoot, kMostGrowth));
  const auto goal = static_cast<std::size_t>(std::min(wanted, most_draws / chains_.size()));
  done_ = goal <= goal_;
  if (done_) return;
  goal_ = goal;
  ++reviews_;
}

// Row n enters the reservoir with probability kReservoirRows / n, and the map depends on the
// reservoir alone, so the chance that a refit changes the map dies out.
void Sampling::adapt_map(const Trace& trace) {
  const std::size_t chains = chains_.size();
  const std::size_t first = recorder_.rows() - trace.rows();
  for (std::size_t row = 0; row < trace.rows(); ++row) {
    std::vector<std::size_t> indices(trace.width);
    for (std::size_t i = 0; i < trace.width; ++i) indices[i] = row * trace.width + i % chains;
    const std::size_t slot =
        plan_->random(Stream::kAdaptation).split(first + row).below(first + row + 1);
    if (reservoir_.rows() < kReservoirRows) {
      reservoir_.append(trace.select(indices));
    } else if (slot < kReservoirRows) {
      reservoir_.replace_row(slot, trace.select(indices));
    }
  }
  const std::size_t every = plan_->options.adapt_every.value_or(1);
  if (recorder_.rows() % every != 0 || reservoir_.rows() < kLeastRows) return;
  const auto evaluations = static_cast<double>(tally_.evaluations) * every / recorder_.rows();
  const LessonOptions options{.work = plan_->evaluation_work * evaluations,
                              .nonlinear = plan_->method != Method::kMetropolis};
  const Lesson lesson = learn_map(*plan_, chains_, reservoir_, chains_.points(), options);
  if (lesson.map == chains_.map()) return;
  chains_ = Chains(lesson.target, lesson.map, lesson.points,
                   plan_->random(Stream::kAdaptation).split(recorder_.rows()).split(0),
                   plan_->uses_gradients);
  tally_.add(chains_.take_tally());
}

RunHealth Sampling::health() const {
  const Draws& statistics = recorder_.statistics();
  const auto count = [&](std::string_view name, double value) -> std::size_t {
    if (!statistics.contains(name)) return 0;
    const std::span<const double> column = statistics.column(statistics.first_column(name));
    return std::count(column.begin(), column.end(), value);
  };
  const Nuts* nuts = std::get_if<Nuts>(&leg_.kernels.back());
  return {.chains = chains_.size(),
          .draws = chains_.size() * recorder_.rows(),
          .divergences = count("diverging", 1),
          .max_depth_hits = nuts ? count("tree_depth", nuts->max_depth) : 0,
          .ess_wanted = plan_->options.draws ? 0 : plan_->ess};
}

double Sampling::fraction_done() const { return static_cast<double>(recorder_.rows()) / goal_; }

std::string Sampling::progress_in_words() const {
  if (last_ess_ > 0) return fmt::format("ESS {:.0f} of {:.0f}", last_ess_, plan_->ess);
  return fmt::format("{} draws", recorder_.rows() * chains_.size());
}

void Sampling::hand_over(Fit& fit) {
  RunHealth now = health();
  now.interrupted = fit.interrupted;
  recorder_.hand_over(fit);
  fit.summary = summary_.empty() ? summarize(fit.draws) : std::move(summary_);
  fit.verdict = judge(fit.summary, now);
  fit.divergences = now.divergences;
  fit.map = chains_.map();
  if (leg_.thin > 1) fit.notes.push_back(fmt::format("One draw in {} was kept.", leg_.thin));
}

Archive Sampling::save() const {
  Archive archive;
  archive.put_child("chains", chains_.save());
  archive.put_child("recorder", recorder_.save());
  archive.put_child("tally", tally_.save());
  archive.put_child("reservoir", reservoir_.save());
  archive.put_integer("goal", goal_);
  archive.put_integer("reviews", reviews_);
  return archive;
}

Sampling::Sampling(const RunPlan& plan, const Warmup& warmup, const Archive& archive)
    : plan_(&plan),
      warmup_(&warmup),
      chains_(warmup.chains().target(), archive.child("chains")),
      leg_(sampling_leg(plan, warmup)),
      recorder_(plan, chains_.target(), leg_.kernels),
      tally_(Tally::load(archive.child("tally"), plan.structure().dimension)),
      goal_(archive.integer("goal")),
      reviews_(archive.integer("reviews")),
      reservoir_(
          Trace::load(archive.child("reservoir"), plan.warmup_chains, plan.structure().dimension)) {
  recorder_.load(archive.child("recorder"));
  if (chains_.size() != plan.options.chains || goal_ == 0 || recorder_.rows() > goal_) {
    throw InputError("the stored draws do not fit together");
  }
}

}  // namespace pushforward
