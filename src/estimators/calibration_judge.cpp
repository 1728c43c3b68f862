#include "estimators/calibration_judge.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "estimators/calibration_distance.hpp"
#include "pushforward/density/classifier.hpp"
#include "pushforward/numerics/threads.hpp"

namespace pushforward {
namespace {

/// Each fold is scored once, by trees that another fold stopped and the rest trained.
constexpr std::size_t kJudgeFolds = 5;
constexpr std::size_t kFewestJudgedRows = 40;
constexpr std::size_t kMostJudgedRows = 10'000;
/// A short data set meets this many simulations, so that no one of them decides.
constexpr std::size_t kContests = 3;
/// Shallow, since the rows are few and the differences slight.
constexpr TreeOptions kJudgeTrees{.max_trees = 60, .depth = 4, .learning_rate = 0.3};
/// Rows that should be independent are checked in windows of this many.
constexpr std::size_t kOrderWindow = 3;
/// Up to this accuracy a fit is good for any practical purpose.
constexpr double kGoodAccuracy = 0.55;
/// Above it, so many contests between two simulations show what chance can do.
constexpr std::size_t kNullContests = 12;
constexpr double kClearOfChance = 4;

/// Single rows are dealt out in turn. A series goes in long blocks, without the windows that reach
/// back into another block.
std::array<Examples, kJudgeFolds> deal_folds(const Batch& rows, std::size_t window) {
  const std::size_t block = window > 1 ? rows.size() / (2 * kJudgeFolds) : 1;
  const std::size_t overlap = std::min(window - 1, block / 2);
  std::array<std::vector<std::size_t>, kJudgeFolds> members;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if (i % block >= overlap) members[i / block % kJudgeFolds].push_back(i);
  }
  std::array<Examples, kJudgeFolds> folds;
  for (std::size_t f = 0; f < kJudgeFolds; ++f) folds[f] = Examples(rows.select(members[f]));
  return folds;
}

Examples training_part(const std::array<Examples, kJudgeFolds>& folds, std::size_t scored) {
  Examples train = folds[(scored + 2) % kJudgeFolds];
  for (std::size_t k = 3; k < kJudgeFolds; ++k) train.append(folds[(scored + k) % kJudgeFolds]);
  return train;
}

/// A logit of 0 counts half.
double share_called_positive(const Classifier& classifier, const Examples& examples) {
  std::vector<double> calls = classifier.logits(examples.points);
  for (double& call : calls) call = call == 0 ? 0.5 : static_cast<double>(call > 0);
  return examples.mean(calls);
}

/// NaN if either simulation failed.
double held_out_accuracy(const StandardRows& rows, std::span<const double> one,
                         std::span<const double> other, Random random) {
  const Batch first = rows.rows_of(one, kMostJudgedRows);
  const Batch second = rows.rows_of(other, kMostJudgedRows);
  if (std::isinf(squared_length(first.rows().values()) + squared_length(second.rows().values()))) {
    return NAN;
  }
  const auto positives = deal_folds(first, rows.panel().window);
  const auto negatives = deal_folds(second, rows.panel().window);
  std::array<double, kJudgeFolds> margins{};
  parallel_for(kJudgeFolds, [&](std::size_t f) {
    const std::size_t stop = (f + 1) % kJudgeFolds;
    const ClassifierPointer classifier = tree_learner(kJudgeTrees)(
        {training_part(positives, f), training_part(negatives, f)},
        {positives[stop], negatives[stop]}, random.split(f), [] { return true; });
    if (!classifier) return;
    margins[f] = share_called_positive(*classifier, positives[f]) -
                 share_called_positive(*classifier, negatives[f]);
  });
  double accuracy = 0.5;
  for (const double margin : margins) accuracy += margin / (2 * kJudgeFolds);
  return accuracy;
}

/// Two runs of a random walk, or of groups with effects of their own, are easy to tell apart.
double reach_of_chance(SimulationRuns& runs, const StandardRows& rows,
                       std::span<const double> point, Random random) {
  double count = 0;
  double sum = 0;
  double squares = 0;
  for (std::size_t k = 0; k < kNullContests; ++k) {
    const Matrix pair = runs.generate(repeated_row(point), random.split(k), 2);
    const double accuracy = held_out_accuracy(rows, pair.row(0), pair.row(1), random);
    if (std::isnan(accuracy)) continue;
    count += 1;
    sum += accuracy;
    squares += accuracy * accuracy;
  }
  const double variance = std::max((squares - sum * sum / count) / (count - 1), 0.0);
  // Trees that learn nothing score exactly 0.5, which hides the chance in those that do.
  const double of_coin_flips = 1 / (8.0 * std::min(rows.size(), kMostJudgedRows));
  return sum / count + kClearOfChance * std::sqrt(std::max(variance, of_coin_flips));
}

bool is_sorted_somewhere(const Panel& panel, std::span<const double> measured) {
  return std::any_of(panel.channels.begin(), panel.channels.end(), [&](const auto& channel) {
    bool rises = false;
    bool falls = false;
    for (std::size_t t = 1; t < panel.length; ++t) {
      rises = rises || measured[channel.at(t)] > measured[channel.at(t - 1)];
      falls = falls || measured[channel.at(t)] < measured[channel.at(t - 1)];
    }
    return rises != falls;
  });
}

}  // namespace

ClassifierFinding judge_by_classifier(SimulationRuns& runs, std::span<const StandardRows> panels,
                                      std::span<const double> point, bool check_order,
                                      Random random) {
  const std::vector<double> measured = flatten(runs.experiment().measured);
  const Matrix generated = runs.generate(repeated_row(point), random.split(0), kContests);
  const auto judge_rows = [&](const StandardRows& rows) -> ClassifierFinding {
    if (rows.size() < kFewestJudgedRows) return {NAN};
    const std::size_t contests =
        std::clamp<std::size_t>(kMostJudgedRows / rows.size(), 1, kContests);
    double accuracy = 0;
    for (std::size_t k = 0; k < contests; ++k) {
      accuracy += held_out_accuracy(rows, measured, generated.row(k), random.split(1)) / contests;
    }
    return {accuracy, accuracy > kGoodAccuracy &&
                          accuracy > reach_of_chance(runs, rows, point, random.split(2))};
  };
  ClassifierFinding worst{NAN};
  for (const StandardRows& rows : panels) {
    ClassifierFinding finding = judge_rows(rows);
    Panel in_order = rows.panel();
    if (check_order && !finding.tells_apart && in_order.window == 1 &&
        !is_sorted_somewhere(in_order, measured)) {
      in_order.window = kOrderWindow;
      const ClassifierFinding windows = judge_rows(StandardRows(in_order, measured));
      if (windows.tells_apart) finding = {windows.accuracy, true, true};
    }
    worst = {std::fmax(worst.accuracy, finding.accuracy), worst.tells_apart || finding.tells_apart,
             worst.by_order || finding.by_order};
  }
  return worst;
}

}  // namespace pushforward
