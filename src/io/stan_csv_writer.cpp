#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "io/cells.hpp"
#include "io/stan_csv.hpp"
#include "numerics/text.hpp"
#include "pushforward/io/json_writer.hpp"
#include "pushforward/numerics/error.hpp"
#include "pushforward/numerics/simd_target.hpp"

namespace pushforward {
namespace {

/// The release of Stan whose layout this is. Readers choose their parsing by it.
constexpr int kStanMajor = 2;
constexpr int kStanMinor = 37;
/// Readers count the draws that reach this depth.
constexpr int kStatedMaxDepth = 10;
/// With this many statistics, readers expect Stan's block about adaptation.
constexpr std::size_t kStatisticsOfNuts = 7;

std::string model_name(const SavedRun& run) {
  std::string name = std::filesystem::path(run.model_file).stem().string();
  const auto unusual = [](unsigned char c) { return c >= 0x80 || std::isalnum(c) == 0; };
  std::replace_if(name.begin(), name.end(), unusual, '_');
  return name + "_model";
}

/// Readers refuse a warm-up of 0.
std::size_t stated_warmup(const SavedRun& run) { return std::max<std::size_t>(run.warmup, 1); }

}  // namespace

StanCsvWriter::StanCsvWriter(const SavedRun& run, std::vector<std::size_t> picks)
    : run_(run), picks_(std::move(picks)), data_hash_(hash_data(run.data.values)) {
  for (const auto& [arviz, stan] : kStatisticNames) {
    if (run.statistics.contains(arviz)) {
      add_column(stan, run.statistics.column(run.statistics.first_column(arviz)));
    } else if (columns_.empty()) {
      add_column(stan, {});
    }
  }
  if (picks_.empty() && !run.weights.empty()) add_column(kWeightColumn, run.weights);
  statistics_ = columns_.size();

  std::size_t first = 0;
  for (const auto& [name, shape, integer, derived, period] : run.draws.variables()) {
    if (name.ends_with("__") || name.find_first_of(".,\"\r\n") != std::string::npos) {
      throw InputError(in_quotes(name) + " cannot be a variable's name in Stan's CSV layout");
    }
    // Here the first index varies fastest, and in Draws the last.
    const std::size_t count = element_count(shape);
    for (std::size_t element = 0; element < count; ++element) {
      std::string column = defuse_formula(name);
      std::size_t position = 0;
      for (std::size_t axis = 0, rest = element; axis < shape.size(); rest /= shape[axis++]) {
        column += fmt::format(".{}", rest % shape[axis] + 1);
        position = position * shape[axis] + rest % shape[axis];
      }
      add_column(column, run.draws.column(first + position));
    }
    first += count;
  }
  header_.back() = '\n';
}

void StanCsvWriter::add_column(const std::string& name, std::span<const double> values) {
  header_ += name + ',';
  columns_.push_back(values);
}

std::string StanCsvWriter::algorithm() const {
  return statistics_ >= kStatisticsOfNuts ? "hmc" : "fixed_param";
}

std::string StanCsvWriter::preamble(std::size_t chain) const {
  std::string text;
  const auto add = [&](std::string_view key, const auto& value) {
    text += fmt::format("# {} = {}\n", key, value);
  };
  add("stan_version_major", kStanMajor);
  add("stan_version_minor", kStanMinor);
  add("stan_version_patch", 0);
  add("model", model_name(run_));
  add("method", "sample");
  add("num_samples", run_.draws.length());
  add("num_warmup", stated_warmup(run_));
  add("save_warmup", "false");
  add("thin", 1);
  add("algorithm", algorithm());
  if (algorithm() == "hmc") {
    add("engine", "nuts");
    add("max_depth", kStatedMaxDepth);
    add("metric", "unit_e");  // The transport map does the metric's work.
  }
  add("id", chain + 1);
  add("seed", run_.seed);
  add("pushforward_version", version());
  add("pushforward_command", run_.command);
  if (!run_.method.empty()) add("pushforward_sampler", run_.method);
  add("pushforward_simd", simd_target());
  add("pushforward_data_hash", fmt::format("xxh64:{:016x}", data_hash_));
  if (!picks_.empty()) add("pushforward_resampled", "true");

  text += header_;
  if (algorithm() == "hmc") {
    const std::size_t length = run_.draws.length();
    const double step = length > 0 ? columns_[2][chain * length] : 1;
    text += fmt::format(
        "# Adaptation terminated\n# Step size = {}\n# No free parameters for unit metric\n", step);
  }
  return text;
}

void StanCsvWriter::write_chain(std::size_t chain, const TextSink& sink) const {
  sink(preamble(chain));
  const std::size_t length = run_.draws.length();
  std::string line;
  for (std::size_t row = chain * length; row < (chain + 1) * length; ++row) {
    const std::size_t draw = picks_.empty() ? row : picks_[row];
    line.clear();
    for (const std::span<const double> column : columns_) {
      append_number(line, column.empty() ? 0 : column[draw]);
      line += ',';
    }
    line.back() = '\n';
    sink(line);
  }
  // Readers need all three lines. Warm-up is not timed apart, so it counts as sampling.
  sink(
      fmt::format("# \n#  Elapsed Time: 0 seconds (Warm-up)\n"
                  "#                {0:.3f} seconds (Sampling)\n"
                  "#                {0:.3f} seconds (Total)\n# \n",
                  run_.seconds));
}

void StanCsvWriter::write_configuration(const std::vector<std::string>& files,
                                        const TextSink& sink) const {
  std::string file_list;
  for (const std::string& file : files) file_list += (file_list.empty() ? "" : ",") + file;
  JsonWriter json(sink);
  json.begin_object();
  json.key("stan_major_version").text(std::to_string(kStanMajor));
  json.key("stan_minor_version").text(std::to_string(kStanMinor));
  json.key("stan_patch_version").text("0");
  json.key("model_name").text(model_name(run_));
  json.key("method").begin_object().key("value").text("sample").key("sample").begin_object();
  json.key("num_samples").integer(run_.draws.length());
  json.key("num_warmup").integer(stated_warmup(run_));
  json.key("num_chains").integer(run_.draws.chains());
  json.key("algorithm").text(algorithm());
  json.key("max_depth").integer(kStatedMaxDepth);
  json.end_object().end_object();
  json.key("id").integer(1);
  json.key("output").begin_object().key("file").text(file_list).end_object();
  json.end_object();
}

}  // namespace pushforward
