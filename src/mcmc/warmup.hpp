#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "mcmc/start.hpp"
#include "mcmc/tuning.hpp"
#include "mcmc/window_review.hpp"

namespace pushforward {

/// Runs all chains through windows. After each one it drops chains that are stuck in negligible
/// modes and learns a map from the rest, until they mix and more learning would not pay. A last,
/// short window tunes the step to the final map.
class Warmup {
 public:
  Warmup(const RunPlan& plan, Start start);
  Warmup(const RunPlan& plan, const Archive& archive);

  bool done() const { return schedule_.phase == Phase::kDone; }
  /// Runs one leg. Returns false, with nothing changed, if it was stopped.
  bool advance(const Proceed& proceed);

  /// Takes up the work again, since `transitions` of sampling that ended at `points` went badly.
  enum class Trouble : std::uint8_t { kDivergences, kSlowMixing };
  bool can_reopen() const;
  void reopen(Trouble trouble, const Batch& points, std::size_t transitions, const Tally& spent);

  const Chains& chains() const { return chains_; }
  const Tuning& tuning() const { return tuning_; }
  const Tally& tally() const { return tally_; }
  std::size_t transitions() const { return schedule_.transitions; }
  /// Differs from one opening to the next.
  std::size_t windows() const { return schedule_.windows; }

  /// In transitions, as last measured.
  double autocorrelation_time() const { return autocorrelation_time_; }
  /// The evaluations that one of those took.
  double transition_cost() const { return transition_cost_; }
  /// Each chain mixes well by itself, but they stay apart.
  bool found_separate_modes() const;
  /// Set if the last window of learning showed that the chains had not settled.
  std::optional<std::size_t> unsettled_coordinate() const;
  double fraction_done() const;

  Archive save() const;

 private:
  enum class Phase : std::uint8_t { kLearning, kClimbing, kTuning, kDone };

  struct Schedule {
    Phase phase = Phase::kLearning;
    /// Of the current window.
    std::size_t rows = 0;
    std::size_t thin = 1;
    /// So far.
    std::size_t windows = 0;
    std::size_t transitions = 0;

    std::size_t reopenings = 0;
    /// Counted from 1, so that 0 is none.
    std::size_t unsettled = 0;
    /// Windows in a row that showed separate modes.
    std::size_t apart = 0;
    /// Windows in which the chains spread much further, since they last settled.
    std::size_t spreading = 0;

    static constexpr std::pair<const char*, std::size_t Schedule::*> kCounts[]{
        {"rows", &Schedule::rows},
        {"thin", &Schedule::thin},
        {"windows", &Schedule::windows},
        {"transitions", &Schedule::transitions},
        {"reopenings", &Schedule::reopenings},
        {"unsettled", &Schedule::unsettled},
        {"apart", &Schedule::apart},
        {"spreading", &Schedule::spreading}};
  };

  std::size_t evaluations_left() const;
  /// The evaluations that sampling would take, were it to begin now.
  double sampling_cost(const WindowReview& review) const;
  LessonOptions lesson_options(const WindowReview& review) const;
  void open_window(Phase phase, std::size_t transitions);
  void open_next_window(const WindowReview& review, double gain, bool spreading);
  bool climb_again(const Proceed& proceed);
  void close_window();
  void close_tuning_window();
  bool watch_for_runaway(const WindowReview& review);
  std::size_t widest_coordinate() const;
  [[noreturn]] void report_runaway() const;
  void restart_chains(const Lesson& lesson);

  const RunPlan* plan_;
  Chains chains_;
  Tuning tuning_;
  Schedule schedule_;
  Trace window_;
  /// Of the whole warm-up, and of the current window.
  Tally tally_;
  Tally window_tally_;
  double autocorrelation_time_ = 1;
  double transition_cost_ = 1;
  /// Of each coordinate, in the last window.
  std::vector<double> spreads_;
};

}  // namespace pushforward
