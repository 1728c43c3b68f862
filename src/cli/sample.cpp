#include <filesystem>
#include <utility>

#include "cli/commands.hpp"
#include "cli/draws_output.hpp"
#include "cli/model_input.hpp"
#include "cli/output.hpp"
#include "cli/run_summary.hpp"
#include "cli/watch.hpp"
#include "pushforward/api/saved_run.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward::cli {
namespace {

class SampleCommand : public Command {
 public:
  std::vector<Option> options() override {
    const auto set_method = [this](std::size_t index) {
      options_.method = static_cast<Method>(index);
    };
    return input_.options(output_.options({
        choice("--method", {kMethodNames.begin(), kMethodNames.end()}, set_method,
               "The sampler. The default, auto, says what it chose"),
        positive("--ess", options_.ess,
                 "Run until every variable has this effective sample size (default 2000)"),
        whole("--chains", options_.chains, "How many chains (default 16)", 1),
        whole("--warmup", options_.warmup, "A fixed number of warm-up steps for each chain"),
        whole("--draws", options_.draws, "A fixed number of draws for each chain", 1),
        whole("--max-evaluations", options_.max_evaluations,
              "A cap on evaluations of the density, warm-up included", 1),
        whole("--adapt-every", options_.adapt_every, "Keep refitting the map, every so many draws",
              1),
        names("--keep", options_.keep, "The variables to store and wait for (default: all)"),
        flag("--resume", resume_, "Continue the stopped run in the folder of --output"),
        seed_option(options_.seed),
        json_option(json_),
    }));
  }

  Status run() override {
    auto [model, data] = input_.read();
    const std::shared_ptr<const Target> target = posterior(model, data.values);
    prepare_output();

    Watch watch;
    options_.monitor = watch.monitor();
    Fit fit = sample(target, options_);
    watch.clear();

    const bool interrupted = fit.interrupted;
    std::vector<SummaryRow> rows = std::move(fit.summary);
    const SavedRun run = saved_run(model, std::move(data), std::move(fit));
    // Saving comes first, since a closed pipe ends the program as it prints.
    if (run.draws.length() > 0) output_.write(run);
    if (!options_.checkpoint.empty() && !interrupted) std::filesystem::remove(options_.checkpoint);
    const Status status = print_run(run, std::move(rows), json_);
    if (!options_.checkpoint.empty() && interrupted) {
      tell("note", "To continue, run the same command with --resume.");
    }
    return status;
  }

 private:
  /// A run's folder holds its checkpoint until its draws are safely written.
  void prepare_output() {
    if (output_.is_folder()) options_.checkpoint = output_.path() + "/checkpoint";
    const bool stopped =
        !options_.checkpoint.empty() && std::filesystem::exists(options_.checkpoint);
    if (resume_) {
      if (!stopped) throw InputError("--resume needs --output to name the folder of a stopped run");
      return prepare_run_folder(output_.path(), true);
    }
    if (stopped && !output_.may_overwrite()) {
      throw InputError(
          output_.path() +
          " holds a stopped run. Add --resume to continue it, or --overwrite to start again");
    }
    output_.prepare();
    if (stopped) std::filesystem::remove(options_.checkpoint);
  }

  ModelInput input_;
  DrawsOutput output_;
  SampleOptions options_;
  bool resume_ = false;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> sample_command() { return std::make_unique<SampleCommand>(); }

}  // namespace pushforward::cli
