#include "pushforward/api/optimize.hpp"

#include <fmt/core.h>

#include <cmath>
#include <utility>

#include "cli/commands.hpp"
#include "cli/draws_output.hpp"
#include "cli/model_input.hpp"
#include "cli/output.hpp"
#include "cli/watch.hpp"
#include "numerics/text.hpp"
#include "pushforward/api/saved_run.hpp"
#include "pushforward/io/json_writer.hpp"
#include "pushforward/numerics/error.hpp"

namespace pushforward::cli {
namespace {

constexpr std::size_t kDefaultLaplaceDraws = 1000;

class OptimizeCommand : public Command {
 public:
  std::vector<Option> options() override {
    const auto set_objective = [this](std::size_t index) {
      options_.objective = static_cast<Criterion>(index);
    };
    return input_.options(output_.options({
        choice("--objective", {kCriterionNames.begin(), kCriterionNames.end()}, set_objective,
               "The posterior density (map, the default), or the likelihood (mle)"),
        names("--parameters", options_.parameters,
              "With mle: what to estimate. The other unknowns are integrated out"),
        whole("--starts", options_.starts, "How many searches (default 16, or 4 if costly)", 1),
        whole("--max-evaluations", options_.max_evaluations, "A cap on evaluations of the density",
              1),
        whole("--draws", draws_, "How many Laplace draws --output saves (default 1000)", 1),
        seed_option(options_.seed),
        json_option(json_),
    }));
  }

  Status run() override {
    ModelAndData input = input_.read();
    if (draws_ && output_.path().empty()) throw InputError("--draws needs --output");
    if (!output_.path().empty()) options_.draws = draws_.value_or(kDefaultLaplaceDraws);
    output_.prepare();
    Watch watch;
    options_.monitor = watch.monitor();
    Optimum optimum = optimize(input.model, input.data.values, options_);
    watch.clear();

    std::vector<SummaryRow> rows(optimum.estimates.columns());
    const std::vector<std::string> columns = optimum.estimates.column_names();
    for (std::size_t c = 0; c < rows.size(); ++c) rows[c].name = columns[c];
    apply_labels(rows, optimum.estimates, input.model, input.data.labels);
    if (optimum.draws.length() > 0) save_draws(optimum, std::move(input));
    json_ ? print_json(optimum, rows) : print_table(optimum, rows);
    tell_notes(optimum.notes);
    return tell_verdict(optimum.verdict);
  }

 private:
  void save_draws(Optimum& optimum, ModelAndData input) const {
    output_.write({.draws = std::move(optimum.draws),
                   .command = "optimize",
                   .method = "laplace",
                   .choice = "the normal approximation at the maximum of the " + optimum.objective,
                   .model_file = input.model.file(),
                   .model_text = input.model.text(),
                   .data = std::move(input.data),
                   .seed = options_.seed,
                   .evaluations = optimum.evaluations,
                   .verdict = optimum.verdict});
  }

  std::string_view criterion() const {
    return kCriterionNames[static_cast<std::size_t>(options_.objective)];
  }

  static std::string_view outcome(const Optimum& optimum) {
    return kOutcomeNames[static_cast<std::size_t>(optimum.outcome)];
  }

  void print_table(const Optimum& optimum, const std::vector<SummaryRow>& rows) const {
    std::vector<std::vector<std::string>> cells{{"", "estimate", "se"}};
    for (std::size_t c = 0; c < rows.size(); ++c) {
      const double error = optimum.standard_errors.column(c)[0];
      cells.push_back({printable(rows[c].name),
                       fmt::format("{:.6g}", optimum.estimates.column(c)[0]),
                       std::isnan(error) ? "-" : fmt::format("{:.3g}", error)});
    }
    print_columns(cells);
    print(fmt::format("\nObjective ({}): {:.10g}, the {}.\n", criterion(), optimum.value,
                      optimum.objective));
    print(fmt::format("Outcome: {}. {} got there from {} of {}; {}, of which {} failed; seed {}.\n",
                      outcome(optimum), optimum.method, optimum.agreeing_starts,
                      counted(optimum.starts, "start"), counted(optimum.evaluations, "evaluation"),
                      optimum.failures, options_.seed));
  }

  void print_json(const Optimum& optimum, const std::vector<SummaryRow>& rows) const {
    JsonWriter json(print);
    json.begin_object().key("estimates").begin_object();
    for (const Variable& variable : optimum.estimates.variables()) {
      json.key(variable.name).array(optimum[variable.name]);
    }
    json.end_object().key("summary").begin_list();
    for (std::size_t c = 0; c < rows.size(); ++c) {
      json.begin_object().key("name").text(rows[c].name);
      json.key("estimate").number(optimum.estimates.column(c)[0]);
      json.key("se").number(optimum.standard_errors.column(c)[0]).end_object();
    }
    json.end_list().key("objective").text(criterion()).key("description").text(optimum.objective);
    json.key("value").number(optimum.value).key("outcome").text(outcome(optimum));
    json.key("method").text(optimum.method).key("seed").integer(options_.seed);
    json.key("starts").integer(optimum.starts);
    json.key("agreeing_starts").integer(optimum.agreeing_starts);
    json.key("evaluations").integer(optimum.evaluations).key("failures").integer(optimum.failures);
    json.key("trusted")
        .boolean(optimum.verdict.trusted)
        .key("advice")
        .texts(optimum.verdict.advice);
    json.key("notes").texts(optimum.notes).end_object();
  }

  ModelInput input_;
  DrawsOutput output_;
  OptimizeOptions options_;
  std::optional<std::size_t> draws_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> optimize_command() { return std::make_unique<OptimizeCommand>(); }

}  // namespace pushforward::cli
