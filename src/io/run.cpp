#include "pushforward/io/run.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <numeric>
#include <utility>

#include "io/run_record.hpp"
#include "io/stan_csv.hpp"
#include "pushforward/diagnostics/ess.hpp"
#include "pushforward/numerics/error.hpp"
#include "pushforward/numerics/file.hpp"
#include "pushforward/numerics/random.hpp"
#include "pushforward/numerics/threads.hpp"

namespace pushforward {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRecordFile = "run.record";
constexpr const char* kModelFile = "run.pf";
constexpr const char* kConfigurationFile = "chain-1_config.json";
constexpr const char* kWeightedFolder = "weighted";
/// Where a run's files wait until all of them are complete.
constexpr const char* kDraftFolder = ".unfinished";

std::string chain_file(std::size_t chain) { return fmt::format("chain-{}.csv", chain + 1); }

bool is_chain_file(const fs::path& path) {
  const std::string stem = path.stem().string();
  const std::size_t digits = std::string_view("chain-").size();
  return stem.starts_with("chain-") && stem.size() > digits &&
         stem.find_first_not_of("0123456789", digits) == std::string::npos;
}

/// With chain-2 before chain-10.
std::vector<std::string> csv_files_in(const fs::path& folder) {
  std::vector<std::string> paths;
  if (!fs::is_directory(folder)) return paths;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    if (entry.path().extension() == ".csv") paths.push_back(entry.path().string());
  }
  std::sort(paths.begin(), paths.end(), [](const std::string& a, const std::string& b) {
    return a.size() != b.size() ? a.size() < b.size() : a < b;
  });
  return paths;
}

std::vector<std::string> chain_files_in(const fs::path& folder) {
  std::vector<std::string> paths = csv_files_in(folder);
  std::erase_if(paths, [](const std::string& path) { return !is_chain_file(path); });
  return paths;
}

/// Systematic resampling. Repeats stay side by side, so that a reader's ESS counts them once.
std::vector<std::size_t> resampled_rows(const std::vector<double>& weights, std::uint64_t seed) {
  const double step = std::accumulate(weights.begin(), weights.end(), 0.0) / weights.size();
  const double offset = Random{seed}.uniform();
  std::vector<std::size_t> picks;
  double mass = 0;
  for (std::size_t draw = 0; draw < weights.size(); ++draw) {
    mass += weights[draw];
    while (picks.size() < weights.size() && (picks.size() + offset) * step < mass)
      picks.push_back(draw);
  }
  picks.resize(weights.size(), picks.empty() ? 0 : picks.back());
  return picks;
}

template <class Write>
void write_through(const fs::path& path, const Write& write) {
  OutputFile file(path.string());
  write([&](std::string_view text) { file.write(text); });
  file.commit();
}

void write_chains(const StanCsvWriter& writer, std::size_t chains, const fs::path& folder) {
  fs::create_directories(folder);
  parallel_for(chains, [&](std::size_t chain) {
    write_through(folder / chain_file(chain),
                  [&](const TextSink& sink) { writer.write_chain(chain, sink); });
  });
}

void write_run_files(const SavedRun& run, const fs::path& folder) {
  const std::size_t chains = run.draws.chains();
  // No other reader knows about weights, so the files that they find hold equally weighted draws.
  if (!run.weights.empty()) write_chains(StanCsvWriter(run, {}), chains, folder / kWeightedFolder);
  const StanCsvWriter writer(run, resampled_rows(run.weights, run.seed));
  write_chains(writer, chains, folder);

  std::vector<std::string> files;
  for (std::size_t chain = 0; chain < chains; ++chain) files.push_back(chain_file(chain));
  write_through(folder / kConfigurationFile,
                [&](const TextSink& sink) { writer.write_configuration(files, sink); });
  if (!run.model_text.empty()) write_file(folder / kModelFile, run.model_text);
  write_file(folder / kRecordFile, serialize_record(run));
}

void replace_run(const fs::path& draft, const fs::path& folder) {
  fs::remove(folder / kRecordFile);
  for (const fs::path& place : {folder, folder / kWeightedFolder}) {
    for (const std::string& path : chain_files_in(place)) fs::remove(path);
  }
  std::error_code not_empty;
  fs::remove(folder / kWeightedFolder, not_empty);
  const std::vector<fs::path> entries(fs::directory_iterator(draft), {});
  for (const fs::path& entry : entries) fs::rename(entry, folder / entry.filename());
  fs::remove(draft);
}

}  // namespace

const char* version() { return PUSHFORWARD_VERSION; }

RunHealth SavedRun::health() const {
  RunHealth health{.chains = draws.chains(), .draws = draws.chains() * draws.length()};
  if (statistics.contains("diverging")) {
    for (const double diverged : statistics.column(statistics.first_column("diverging"))) {
      if (diverged != 0) ++health.divergences;
    }
  }
  if (!weights.empty()) health.pareto_k = pareto_k(weights);
  return health;
}

void prepare_run_folder(const std::string& folder, bool overwrite) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error)
    throw InputError(fmt::format("cannot make the folder {}: {}", folder, error.message()));
  for (const std::string& path : csv_files_in(folder)) {
    if (is_chain_file(path)) continue;
    throw InputError(fmt::format(
        "{} would be taken for a chain by other readers. Give the run a folder of its own", path));
  }
  const auto holds = [&](const char* name) { return fs::exists(fs::path(folder) / name); };
  const bool taken = !csv_files_in(folder).empty() || holds(kRecordFile) || holds(kModelFile) ||
                     holds(kWeightedFolder);
  if (taken && !overwrite) {
    throw InputError(folder + " already holds a run. Choose another folder, or allow overwriting");
  }
  // Find out now, not after the work, whether the folder can be written to.
  const OutputFile probe(fs::path(folder) / kRecordFile);
}

void write_run(const SavedRun& run, const std::string& folder) {
  const fs::path draft = fs::path(folder) / kDraftFolder;
  fs::remove_all(draft);
  try {
    write_run_files(run, draft);
  } catch (const std::exception&) {
    fs::remove_all(draft);
    throw;
  }
  replace_run(draft, folder);
}

SavedRun read_run(const std::vector<std::string>& paths) {
  if (paths.empty()) throw InputError("no run was named");
  if (paths.size() > 1 || !fs::is_directory(paths.front())) return read_stan_csv(paths);
  const fs::path folder = paths.front();
  const bool ours = fs::exists(folder / kRecordFile);
  std::vector<std::string> files = chain_files_in(folder / kWeightedFolder);
  if (files.empty()) files = ours ? chain_files_in(folder) : csv_files_in(folder);
  if (files.empty()) throw InputError(paths.front() + " holds no CSV files of draws");
  SavedRun run = read_stan_csv(files);
  if (ours) load_record(folder / kRecordFile, run);
  return run;
}

}  // namespace pushforward
