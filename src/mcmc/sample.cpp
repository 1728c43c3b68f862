#include "pushforward/mcmc/sample.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <utility>

#include "mcmc/run.hpp"
#include "pushforward/numerics/error.hpp"
#include "pushforward/numerics/threads.hpp"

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
  Checkpoints(const std::string& path, Run& run) : path_(path), run_(run) {
    if (path.empty() || !std::filesystem::exists(path)) return;
    try {
      run.load(Archive::load(path, kRunFormat));
    } catch (const InputError& error) {
      throw InputError(fmt::format("cannot resume from {}: {}", path, error.what()));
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

 private:
  const std::string& path_;
  Run& run_;
  WallClock::time_point due_ = WallClock::now() + kCheckpointInterval;
};

Fit run_chains(const RunPlan& plan) {
  const SampleOptions& options = plan.options;
  kept_variables(plan.structure(), options.keep);
  Run run(plan);
  Checkpoints checkpoints(options.checkpoint, run);
  WallClock::time_point monitor_due;
  const Proceed proceed = [&] {
    if (!options.monitor || WallClock::now() < monitor_due) return true;
    monitor_due = WallClock::now() + kMonitorInterval;
    return run.tell(options.monitor);
  };
  while (!run.done()) {
    try {
      if (!proceed() || !run.advance(proceed)) break;
    } catch (...) {
      checkpoints.save();
      throw;
    }
    checkpoints.save_if_due();
  }
  if (!run.done() || options.keep_checkpoint) {
    checkpoints.save();
  } else if (!options.checkpoint.empty()) {
    std::filesystem::remove(options.checkpoint);
  }
  return run.finish();
}

}  // namespace

Fit sample(std::shared_ptr<const Target> target, const SampleOptions& options) {
  const WallClock::time_point began = WallClock::now();
  Fit fit;
  with_threads(options.threads, [&] { fit = run_chains(RunPlan(std::move(target), options)); });
  fit.seconds = std::chrono::duration<double>(WallClock::now() - began).count();
  return fit;
}

}  // namespace pushforward
