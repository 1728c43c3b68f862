#include <utility>

#include "cli/commands.hpp"
#include "cli/run_summary.hpp"

namespace pushforward::cli {
namespace {

class SummaryCommand : public Command {
 public:
  std::vector<Option> options() override {
    return {required(texts("RUN", "", paths_, "A run's folder, or a CSV file for each chain")),
            json_option(json_)};
  }

  Status run() override {
    SavedRun run = read_run(paths_);
    std::vector<SummaryRow> rows = summarize(run.draws, run.weights);
    if (!run.verdict && run.command != "simulate") run.verdict = judge(rows, run.health());
    return print_run(run, std::move(rows), json_);
  }

 private:
  std::vector<std::string> paths_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> summary_command() { return std::make_unique<SummaryCommand>(); }

}  // namespace pushforward::cli
