#include "cli/commands.hpp"
#include "cli/draws_output.hpp"
#include "cli/model_input.hpp"
#include "cli/output.hpp"
#include "cli/run_summary.hpp"

namespace pushforward::cli {
namespace {

class SimulateCommand : public Command {
 public:
  std::vector<Option> options() override {
    return input_.options(output_.options(
        {whole("--draws", options_.draws,
               "How many simulations. One (the default) is printed as data; more are summarised",
               1),
         seed_option(options_.seed), json_option(json_)}));
  }

  Status run() override {
    const ModelAndData input = input_.read();
    output_.prepare();
    const SavedRun run{.draws = simulate(input.model, input.data.values, options_),
                       .command = "simulate",
                       .model_file = input.model.file(),
                       .model_text = input.model.text(),
                       .data = input.data,
                       .seed = options_.seed};
    if (options_.draws == 1 && (output_.path().empty() || output_.is_json())) {
      const Data data = as_data(run.draws, 0, input.data.values);
      write_output(output_.path(), [&](const TextSink& sink) { write_data(data, sink); });
      return Status::kDone;
    }
    output_.write(run);
    return print_run(run, summarize(run.draws), json_);
  }

 private:
  ModelInput input_;
  DrawsOutput output_;
  SimulateOptions options_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> simulate_command() { return std::make_unique<SimulateCommand>(); }

}  // namespace pushforward::cli
