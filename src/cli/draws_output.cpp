#include "cli/draws_output.hpp"

#include <utility>

#include "cli/output.hpp"
#include "io/stan_csv.hpp"
#include "numerics/text.hpp"

namespace pushforward::cli {
namespace {

/// A row for each draw, chain after chain. It views the run's own numbers.
Table draws_as_table(const SavedRun& run) {
  Table table;
  const auto add = [&](std::string name, std::span<const double> values) {
    table.columns.push_back({std::move(name), Array({values.size()}, values, nullptr)});
  };
  for (std::string& name : run.draws.column_names())
    add(std::move(name), run.draws.column(table.columns.size()));
  if (!run.weights.empty()) add(kWeightColumn, run.weights);
  return table;
}

/// Arrays whose first axis is the draw.
Data draws_as_arrays(const SavedRun& run) {
  Data arrays;
  for (const Variable& variable : run.draws.variables()) {
    Shape shape = variable.shape;
    shape.insert(shape.begin(), run.draws.chains() * run.draws.length());
    arrays[variable.name] = run.draws[variable.name].view(std::move(shape));
  }
  if (!run.weights.empty()) arrays[kWeightColumn] = run.weights;
  return arrays;
}

}  // namespace

std::vector<Option> DrawsOutput::options(std::vector<Option> others) {
  others.push_back(
      text("--output", "PATH", path_,
           "Save the draws: in a folder of Stan CSV files, or in one .csv or .json file"));
  others.push_back(overwrite_option(overwrite_));
  return others;
}

bool DrawsOutput::is_json() const { return lower_case(path_).ends_with(".json"); }

bool DrawsOutput::is_table() const { return lower_case(path_).ends_with(".csv"); }

bool DrawsOutput::is_folder() const { return !path_.empty() && !is_json() && !is_table(); }

void DrawsOutput::prepare() const {
  if (is_folder()) return prepare_run_folder(path_, overwrite_);
  check_output_file(path_, overwrite_);
}

void DrawsOutput::write(const SavedRun& run) const {
  if (path_.empty()) return;
  if (is_folder()) return write_run(run, path_);
  write_output(path_, [&](const TextSink& sink) {
    if (is_json()) return write_data(draws_as_arrays(run), sink);
    write_table(draws_as_table(run), sink);
  });
}

}  // namespace pushforward::cli
