#include "pushforward/mcmc/sample.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <utility>

#include "mcmc/hand_over.hpp"
#include "mcmc/population_fit.hpp"
#include "mcmc/run.hpp"
#include "pushforward/numerics/error.hpp"
#include "pushforward/numerics/threads.hpp"
#include "pushforward/target/black_box.hpp"

namespace pushforward {
namespace {

using WallClock = std::chrono::steady_clock;

constexpr Archive::Format kRunFormat{"chains checkpoint", 1};
constexpr std::chrono::milliseconds kMonitorInterval{50};
constexpr std::chrono::milliseconds kCheckpointInterval{500};
// The work between two checkpoints takes at least this many times as long as writing one.
constexpr int kWorkPerCheckpoint = 20;

class Checkpoints {
 public:
  Checkpoints(const SampleOptions& options, Run& run)
      : path_(options.checkpoint), keep_(options.keep_checkpoint), run_(run) {
    if (path_.empty() || !std::filesystem::exists(path_)) return;
    try {
      run.load(Archive::load(path_, kRunFormat));
    } catch (const InputError& error) {
      throw InputError(fmt::format("cannot resume from {}: {}", path_, error.what()));
    }
  }

  void save_if_due() {
    if (WallClock::now() >= due_) save();
  }

  void save() {
    if (path_.empty() || !run_.started()) return;
    const WallClock::time_point began = WallClock::now();
    run_.save().save(path_, kRunFormat);
    const WallClock::time_point now = WallClock::now();
    due_ = now +
           std::max<WallClock::duration>(kCheckpointInterval, kWorkPerCheckpoint * (now - began));
  }

  void close(bool finished) {
    if (keep_ || !finished) return save();
    if (!path_.empty()) std::filesystem::remove(path_);
  }

 private:
  const std::string& path_;
  bool keep_;
  Run& run_;
  WallClock::time_point due_ = WallClock::now() + kCheckpointInterval;
};

// Returns false if the user stopped the run before `reached` held.
bool advance_until(const std::function<bool()>& reached, Run& run, const Monitor& monitor,
                   Checkpoints& checkpoints) {
  WallClock::time_point monitor_due;
  const Proceed proceed = [&] {
    if (!monitor || WallClock::now() < monitor_due) return true;
    monitor_due = WallClock::now() + kMonitorInterval;
    return run.tell(monitor);
  };
  while (!reached()) {
    try {
      if (!proceed() || !run.advance(proceed)) return false;
    } catch (const Interrupted&) {
      return false;
    } catch (...) {
      checkpoints.save();
      throw;
    }
    checkpoints.save_if_due();
  }
  return true;
}

Fit run_chains(const RunPlan& plan) {
  const SampleOptions& options = plan.options;
  Run run(plan);
  Checkpoints checkpoints(options, run);

  const auto needs_population = [&] { return may_hand_over(plan) && run.found_separate_modes(); };
  const bool finished = advance_until([&] { return run.done() || needs_population(); }, run,
                                      options.monitor, checkpoints);
  if (finished && needs_population()) {
    checkpoints.save();
    Fit fit = weigh_modes(plan, run.warmup().chains(), run.warmup().tally().evaluations);
    checkpoints.close(!fit.interrupted);
    return fit;
  }
  checkpoints.close(finished);
  return run.finish();
}

}  // namespace

Fit sample(std::shared_ptr<const Target> target, const SampleOptions& options) {
  const WallClock::time_point began = WallClock::now();
  Fit fit;
  with_threads(options.threads, [&] {
    fit = population_should_serve(target->structure(), options)
              ? sample_by_population(std::move(target), options)
              : run_chains(RunPlan(std::move(target), options));
  });
  fit.seconds = std::chrono::duration<double>(WallClock::now() - began).count();
  return fit;
}

}  // namespace pushforward
